defaults:
  - common
  - _self_
  - system: rd

input: null  # A file; standard input by default.
format: auto  # auto, text, jsonl, csv or tsv
field: null  # The field or column that holds the text; source or text by default.
n: 1
keep_copies: false
threshold: null  # Keep only paraphrases whose sentence BLEU against the source is under this.
