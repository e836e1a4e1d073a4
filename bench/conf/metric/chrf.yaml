_target_: bench.metrics.ChrF
