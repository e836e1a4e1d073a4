# BART on four fifths of a pass over 60,000 of Quora's training pairs, for two cores.
defaults:
  - seq2seq
  - _self_

split: sample
steps: 1500
learning_rate: 1.0e-4
by_length: true  # Pairs of like length share a batch, which saves padding.
checkpoint_every: 100
