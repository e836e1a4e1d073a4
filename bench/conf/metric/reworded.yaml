# The share of outputs that change more than articles, plurals, tenses, contractions or case.
_target_: bench.metrics.Reworded
