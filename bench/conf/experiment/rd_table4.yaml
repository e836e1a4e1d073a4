defaults:
  - rd_table1
  - _self_

title: Reflective Decoding, Table 4

tables:
  quora:
    metrics: [rouge1, rouge2, bertscore, novelty]  # bleurt needs a checkpoint; see docs/metrics.md.
    paper: rd_table4
