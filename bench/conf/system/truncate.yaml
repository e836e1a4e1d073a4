# A control: the source without its last word.
_target_: bench.systems.Truncate
name: truncate
