# For maintainers; see docs/published.md.
defaults:
  - common
  - _self_
  - recipe: null  # The one that trained the system's model, if one did.

input: null  # A run folder.
commit: null  # Of the code that made it. Without one, an unpacked row renews its scores.
command: null  # By default, the one that the run recorded.
data_dir: ${default_data_dir:}
