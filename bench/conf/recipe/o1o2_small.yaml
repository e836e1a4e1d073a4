# o1o2, cut down for two cores.
defaults:
  - o1o2
  - _self_

split: sample
steps: 100
batch_size: 8
learning_rate: 1.0e-4
checkpoint_every: 50
