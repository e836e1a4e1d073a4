# A control: the source, with one typo.
_target_: bench.systems.Typo
