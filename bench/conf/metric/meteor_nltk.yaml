_target_: bench.metrics.MeteorNLTK
