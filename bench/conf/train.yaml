defaults:
  - common
  - _self_
  - recipe: backward_lm

dry_run: false  # true says how far the training has come, and does nothing.
runs_dir: runs
data_dir: ${default_data_dir:}
