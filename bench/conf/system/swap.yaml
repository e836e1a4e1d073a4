# A control: two of the source's words change roles.
_target_: bench.systems.Swap
