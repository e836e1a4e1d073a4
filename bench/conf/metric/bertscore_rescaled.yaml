# BERTScore, rescaled so that unrelated sentences get about 0.
_target_: bench.metrics.RescaledBERTScore
model: null  # roberta-large for English, else multilingual BERT.
layer: null  # Needed for a model that docs/metrics.md does not list.
measure: f1  # precision, recall or f1
baseline: null  # From 0 to 1. Needed for a model that docs/metrics.md does not list.
