# T5-small on a few of Quora's training pairs, for two cores.
defaults:
  - seq2seq
  - _self_

base: google-t5/t5-small
split: sample
prompt: "paraphrase: {source}"
steps: 200
batch_size: 16
learning_rate: 5.0e-4
checkpoint_every: 100
