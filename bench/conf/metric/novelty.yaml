_target_: bench.metrics.Novelty
lowercase: true
tokenize: 13a
