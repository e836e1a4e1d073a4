title: Reflective Decoding, Table 1

tables:
  quora:
    task: quora
    metrics: [sari, bleu2, meteor, terp_meteor, novelty]
    paper: rd_table1

models:
  seq2seq: {recipe: seq2seq_bart_small}
  pg_il: {recipe: pg_il_small}
  rvqvae: {recipe: rvqvae_small}

rows:
  rd: {system: rd}
  cgmh: {system: cgmh, settings: {steps: 50, candidates: 20}}  # A fifth of its usual search.
  roundtrip: {system: roundtrip_t5}
  seq2seq: {system: seq2seq, trained: {model: seq2seq}}
  dips: {system: dips, trained: {model: seq2seq}, task: quora}
  pg_il: {system: pg_il, trained: {model: pg_il}, task: quora}
  pg_il_before_imitation:
    system: pg_il
    trained: {model: pg_il}
    settings: {imitation: false, name: pg_il_before_imitation}
    task: quora
  rvqvae: {system: rvqvae, trained: {model: rvqvae}, task: quora}
  prompted: {system: prompted_small}
  copy: {system: copy}
  reference: {system: reference}
  truncate: {system: truncate}
