_target_: bench.metrics.WER
