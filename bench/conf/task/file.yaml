# Your own data, from a file.
# docs/your-outputs.md describes the formats.
_target_: bench.data.FileTask
name: file  # Its label in tables.
path: null
references: []  # Files that go line for line with a plain-text path.
lang: en
format: auto  # auto, text, jsonl, csv or tsv
source: source  # The name of the sources' column or field. For infilling, it may be [first,second].
reference: reference  # How the names of the references' columns or fields start.
label: null  # A column of 0s and 1s. Only the rows with a 1 are kept.
kind: paraphrasing  # Or infilling.
