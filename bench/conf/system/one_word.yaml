# A control: the source, with a stock synonym for one word.
_target_: bench.systems.OneWord
