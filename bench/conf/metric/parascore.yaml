# BERTScore against the source or a reference, with a small reward for changing the source.
_target_: bench.metrics.ParaScore
model: google-bert/bert-base-uncased
layer: 9
weight: 0.05  # Of the reward.
