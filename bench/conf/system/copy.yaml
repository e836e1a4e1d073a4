_target_: bench.systems.Copy
name: copy
