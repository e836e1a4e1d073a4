# A control: the source of another example.
_target_: bench.systems.Unrelated
name: unrelated
