_target_: bench.metrics.CopyRate
