defaults:
  - common
  - _self_
  - recipe: backward_lm

runs_dir: runs
data_dir: ${default_data_dir:}
