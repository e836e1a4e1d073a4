# Your own model's outputs, from a file.
# docs/your-outputs.md describes the formats.
_target_: bench.systems.Outputs
name: outputs  # Its label in tables.
path: null
format: auto  # auto, text, jsonl, csv or tsv
field: null  # The field or column of outputs, if it has an unusual name.
