# A control: the source without its function words.
_target_: bench.systems.Telegraph
name: telegraph
