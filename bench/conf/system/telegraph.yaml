_target_: bench.systems.Telegraph
name: telegraph
