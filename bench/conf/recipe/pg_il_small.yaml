# The same model as pg_il, in fewer steps, for two cores.
defaults:
  - pg_il
  - _self_

split: sample
steps: 3000
learning_rate: 2.0e-3
validate_every: 250
imitation_steps: 500
imitation_rate: 1.0e-4
checkpoint_every: 250
