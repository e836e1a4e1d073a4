# Runs, trained models and rating studies that you lack are copied. The same run with more examples,
# other shards or other metrics is joined to yours; if joined shards have no scores, repeat its
# command.
# A conflict is a run with other outputs for an example, a metric of another revision, a study with
# other ratings, a damaged run, or a run that a job of yours is working in. Yours then stays.
# If merge is killed, every run is left whole, and repeating it finishes the work.
defaults:
  - common
  - _self_

input: null  # Another runs_dir, one of its tasks, or one run. It is only read.
runs_dir: runs
