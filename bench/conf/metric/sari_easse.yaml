_target_: bench.metrics.PooledSARI
