# How alike a system's candidates for one source are.
# It is the same for all selections, and leaves out examples with under two candidates.
_target_: bench.metrics.SelfBLEU
