defaults:
  - common
  - _self_

judgements: ${data_dir}/wmt18  # A folder; see docs/correlation.md.
pairs: [cs-en, de-en, et-en]
sets: null  # Judgements of paraphrases, such as [paws, parabank], in place of those two.
split: report  # Of the sets. Use tune while you work on a metric.
metrics: [bleu, chrf]
metric: {}
normalize: true
limit: null  # The first so many judged segments of each pair, or a sample of each set.
name: correlation  # The table goes to <runs_dir>/tables/<name>/.
dry_run: false
runs_dir: runs
data_dir: ${default_data_dir:}
