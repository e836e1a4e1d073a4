_target_: bench.metrics.IoU
