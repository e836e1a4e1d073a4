# TER: the edits that turn an output into a reference.
# It reads 200 words of a text, and can pass 100.
_target_: bench.metrics.TER
