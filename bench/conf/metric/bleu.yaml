# Corpus BLEU-4, by sacreBLEU.
_target_: bench.metrics.BLEU
max_order: 4
lowercase: false
tokenize: 13a
smooth: exp  # exp, floor or none
level: corpus  # corpus, or sentence for the mean of sentence scores
