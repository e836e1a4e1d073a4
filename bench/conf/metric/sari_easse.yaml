# SARI with counts pooled over the corpus, as EASSE computes it.
_target_: bench.metrics.PooledSARI
