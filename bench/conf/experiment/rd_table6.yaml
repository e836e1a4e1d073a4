title: Reflective Decoding, Table 6 (Twitter)

tables:
  twitter:
    task: twitter
    metrics: [sari, bleu2, meteor, novelty]
    paper: rd_table6

rows:
  rd: {system: rd}
  cgmh: {system: cgmh, settings: {steps: 50, candidates: 20}}
  roundtrip: {system: roundtrip_t5}
  copy: {system: copy}
  reference: {system: reference}
