title: Reflective Decoding, Table 1

tables:
  quora:
    task: quora
    metrics: [sari, bleu2, meteor, novelty]
    paper: rd_table1

models:
  seq2seq: {recipe: seq2seq_small}

rows:
  rd: {system: rd}
  cgmh: {system: cgmh, settings: {steps: 50, candidates: 20}}  # A fifth of its usual search.
  roundtrip: {system: roundtrip_t5}
  seq2seq: {system: seq2seq, trained: {model: seq2seq}}
  prompted: {system: prompted_small}
  copy: {system: copy}
  reference: {system: reference}
  truncate: {system: truncate}
