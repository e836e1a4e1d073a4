# The share of outputs that the judge finds reworded, fluent and equal in meaning.
_target_: bench.metrics.Quality
judge: bundled  # Or a folder that recipe=judge made.
