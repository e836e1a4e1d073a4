# Your own model's outputs, from a file.
# docs/your-outputs.md describes the formats.
# Exact repeats of a record are passed over, and so is a failed request that was made again. An
# empty list counts as failed. A field called `source` must agree with the task.
# For lm-evaluation-harness, filtered_resps is read, and system.field=resps reads the unfiltered
# ones.
_target_: bench.systems.Outputs
name: outputs  # Its label in tables.
