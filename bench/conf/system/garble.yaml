# A control: the source's words in an order that breaks the grammar.
_target_: bench.systems.Garble
