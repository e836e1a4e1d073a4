title: Reflective Decoding, Table 1

tables:
  quora:
    task: quora
    metrics: [sari, bleu2, meteor, novelty]
    paper: rd_table1

rows:
  rd: {system: rd}
  copy: {system: copy}
  reference: {system: reference}
  truncate: {system: truncate}
