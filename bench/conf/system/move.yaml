# A control: the source, with a clause moved to the front.
_target_: bench.systems.Move
