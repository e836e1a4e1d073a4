_target_: bench.systems.Reference
name: reference
