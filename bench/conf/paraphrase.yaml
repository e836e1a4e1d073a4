defaults:
  - common
  - _self_
  - system: llm

input: null  # A file; standard input by default.
output: null  # A file; standard output by default. The same command then resumes.
format: auto  # auto, text, markdown, mdx, html, srt, vtt, rasa, jsonl, csv or tsv
field: null  # The field or column that holds the text; source or text by default.
n: 1
layout: wide  # long writes one row a paraphrase, in the place of its source.
protect: true  # Slots, addresses, code and amounts. A list adds terms, and false turns it off.
split_sentences: true
style: null  # bold, the default, or mild. It turns the critic on.
critic: null  # By default, on for llm and paravmf_plus.
attempts: null  # For a sentence that has too few. By default 4 for llm, and else 1.
keep_copies: false
threshold: null  # Keep only paraphrases whose sentence BLEU against the source is under this.
store: null  # A folder that keeps what the system writes, to resume. By default, beside output.
