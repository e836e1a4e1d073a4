# iBLEU: BLEU against the references, less some of BLEU against the source.
_target_: bench.metrics.IBLEU
alpha: 0.8  # Some papers use 0.9.
max_order: 4
lowercase: false
tokenize: 13a
smooth: exp
level: corpus
