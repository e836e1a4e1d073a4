_target_: bench.systems.Truncate
name: truncate
