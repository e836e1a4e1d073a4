_target_: bench.metrics.BLEU2
lowercase: true
tokenize: 13a
