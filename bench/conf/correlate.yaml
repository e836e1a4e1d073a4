# The folder of judgements holds RR-seglevel.csv (LP DATA SID BETTER WORSE), at its top or in
# manual-evaluation/, and anywhere newstest2018-deen-ref.en and newstest2018.<system>.de-en. Other
# years in that layout work too, as does <pair>.darr.jsonl with the texts ref, better and worse.
# Each translation is scored on its own. A metric that reads the source gets the reference instead.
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
