# Rows that share an output share its ratings. For preference, examples with the same output in both
# rows are not sampled. Kappa is over the whole study: on passing for quality, and else on the
# answers. The paper does not say how it scored the scale of coherence.
defaults:
  - common
  - _self_

rows: null  # Of the leaderboard, such as [rd@30, paravmf_plus].
task_name: null  # Or task=. With split and seed, it narrows the choice of rows.
split: null
seed: null
limit: null  # The n of the rows; by default, the largest that they share.
study: study  # Its name, under runs_dir/human.
protocol: quality  # quality, preference or coherence
examples: 200  # A random sample of so many is rated.
raters: 3
format: xlsx  # Or csv.
runs_dir: runs
