title: Reflective Decoding, Table 8 (the number of contexts)

tables:
  quora:
    task: quora
    metrics: [sari, bleu2, meteor, novelty]
    paper: rd_table8

rows:
  contexts_80: {system: rd}
  contexts_40: {system: rd, settings: {contexts: 40}}
  contexts_20: {system: rd, settings: {contexts: 20}}
  contexts_6: {system: rd, settings: {contexts: 6}}
