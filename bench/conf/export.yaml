defaults:
  - common
  - _self_
  - task: sample

split: null  # The task's first: test.
limit: null
runs_dir: runs
output: ${runs_dir}/export  # A folder.
data_dir: ${default_data_dir:}
