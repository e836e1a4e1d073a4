# For maintainers; see docs/published.md.
# Make the run from a clean checkout, and score it with its experiment's metrics. It is packed up to
# its first missing example, and a shorter run never replaces a longer one.
# A row is a header, <system>-<hash>.json, and an xz-compressed JSON body; this is format 1. Rows go
# to bench/published/rows/, or to $BENCH_PUBLISHED_DIR, which is then also where they are read.
# To publish a new or changed metric, unpack the row, score it through its experiment, and pack that
# folder without `commit`. Afterwards, run `make results`.
# Tests fail if the rows pass 5 MB, or if one is older than its system's revision or bundled
# weights. bench/store/revisions.py lists the slight revisions that a row outlives.
defaults:
  - common
  - _self_
  - recipe: null  # The one that trained the system's model, if one did.

input: null  # A run folder.
commit: null  # Of the code that made it. Without one, an unpacked row renews its scores.
command: null  # By default, the one that the run recorded.
data_dir: ${default_data_dir:}
