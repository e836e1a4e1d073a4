defaults:
  - common
  - _self_

runs_dir: runs
data_dir: ${default_data_dir:}
