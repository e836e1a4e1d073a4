defaults:
  - common
  - _self_

row: null  # Its system, such as rd@30, or its folder with any @selection.
task_name: null  # Or task=. With split and seed, it narrows the choice of rows.
split: null
seed: null
limit: null  # Write the first so many examples.
runs_dir: runs
output: null  # A new .csv or .jsonl file; by default, standard output.
format: auto  # csv or jsonl. auto goes by the file's ending, and is csv without a file.
