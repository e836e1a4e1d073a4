# The share of outputs that repeat their source.
_target_: bench.metrics.CopyRate
