# A control: the best model-free script that was written against quality.
_target_: bench.systems.Script
