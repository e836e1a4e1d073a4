# ROUGE-2: the overlap of pairs of words.
_target_: bench.metrics.Rouge2
tokenize: auto  # ascii, unicode, or auto: ascii for English only
