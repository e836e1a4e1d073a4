# A control: the source, unchanged.
_target_: bench.systems.Copy
name: copy
