# rvqvae, cut down for two cores.
defaults:
  - rvqvae
  - _self_

split: sample
vocabulary_size: 4000
most_units: 24
layers: 2
width: 192
attention_heads: 4
feed_forward: 384
dropout: 0.0
heads: 8
steps: 4000
batch_size: 64
learning_rate: 2.0e-3
checkpoint_every: 250
