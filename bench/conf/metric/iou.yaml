# The words that output and source share, over those of either.
_target_: bench.metrics.IoU
