# ROUGE-1: the overlap of words.
_target_: bench.metrics.Rouge1
tokenize: auto  # ascii, unicode, or auto: ascii for English only
