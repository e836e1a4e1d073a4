# SARI: the words that are rightly added, kept and deleted.
_target_: bench.metrics.SARI
