# o1o2_small with COMeT's inferences as words, after tuning T5-small on ATOMIC. For two cores.
defaults:
  - comet_txt
  - _self_

split: sample
steps: 100
batch_size: 8
learning_rate: 1.0e-4
checkpoint_every: 50
knowledge:
  base: google-t5/t5-small
  steps: 900
  batch_size: 32
  learning_rate: 5.0e-4
