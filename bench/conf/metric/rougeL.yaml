# ROUGE-L: the longest common subsequence.
_target_: bench.metrics.RougeL
tokenize: auto  # ascii, unicode, or auto: ascii for English only
