# TER: the edits that turn an output into a reference.
_target_: bench.metrics.TER
