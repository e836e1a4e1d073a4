defaults:
  - common
  - _self_

study: study
input: null  # A filled sheet, a folder of them, or a list. By default, the study's sheets folder.
runs_dir: runs
