# The word error rate against the source.
_target_: bench.metrics.WER
