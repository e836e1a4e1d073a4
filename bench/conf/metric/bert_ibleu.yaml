# BERT-iBLEU: meaning and new wording in one score, against the source.
_target_: bench.metrics.BERTiBLEU
model: null  # roberta-large for English, else multilingual BERT.
layer: null  # Needed for a model that docs/metrics.md does not list.
beta: 4
