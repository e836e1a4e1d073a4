# BERTScore: how well the tokens' vectors match a reference's.
_target_: bench.metrics.BERTScore
model: null  # roberta-large for English, else multilingual BERT.
layer: null  # Needed for a model that docs/metrics.md does not list.
measure: f1  # precision, recall or f1
idf: false
