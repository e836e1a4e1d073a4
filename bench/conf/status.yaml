# A run shows as killed once its process is gone. A job on another machine counts as running until
# it has been silent for half an hour, or for ten times as long as an example takes.
defaults:
  - common
  - _self_

runs_dir: runs
