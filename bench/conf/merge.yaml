defaults:
  - common
  - _self_

input: null  # Another runs_dir, one of its tasks, or one run. It is only read.
runs_dir: runs
