# TERp, with its authors' phrase table. Lower is closer.
_target_: bench.metrics.TERp
table: null  # The path of unfiltered_phrasetable.txt.gz.
