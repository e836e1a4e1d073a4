defaults:
  - common
  - _self_
  - task: quora

input: null  # A training file in any format, or a list of them.
split: null  # The task's first: test.
limit: null
data_dir: ${default_data_dir:}
