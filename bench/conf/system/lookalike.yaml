# A control: the source, with a Cyrillic twin for one letter.
_target_: bench.systems.Lookalike
