# chrF: the overlap of character n-grams.
_target_: bench.metrics.ChrF
