_target_: bench.metrics.Valid
model: facebook/bart-large-mnli  # A hub name or a folder.
