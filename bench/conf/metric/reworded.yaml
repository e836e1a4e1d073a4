# A credit for how much of its source an output says anew.
_target_: bench.metrics.Reworded
