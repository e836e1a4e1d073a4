_target_: bench.metrics.SARI
