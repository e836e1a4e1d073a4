defaults:
  - common
  - _self_

runs_dir: runs
output: null  # The page's file; by default, report.html in runs_dir.
rank_by: null  # A metric for leaderboards/<task>.csv, or auto. Later runs keep to it.
rescore: false  # First make the old scores anew, from the stored outputs.
device: auto  # For the models of those metrics.
