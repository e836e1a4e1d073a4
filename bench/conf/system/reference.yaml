# A control: the first reference.
_target_: bench.systems.Reference
name: reference
