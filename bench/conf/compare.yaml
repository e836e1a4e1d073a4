defaults:
  - common
  - _self_

a: null  # A row: its system, such as rd@45, or its folder with any @selection.
b: null
task_name: null  # Or task=. With split and seed, it narrows the choice of rows.
split: null
seed: null
limit: null  # Compare on the first so many shared examples.
metrics: null  # Every column that both rows have.
runs_dir: runs
output: null  # A CSV file to write.
