_target_: bench.metrics.TER
