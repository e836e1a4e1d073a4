defaults:
  - common
  - _self_

runs_dir: runs
