_target_: bench.systems.Unrelated
name: unrelated
