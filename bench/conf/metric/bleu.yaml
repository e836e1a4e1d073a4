_target_: bench.metrics.BLEU
max_order: 4
lowercase: false
tokenize: 13a
