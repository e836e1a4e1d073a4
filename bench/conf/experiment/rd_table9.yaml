title: Reflective Decoding, Table 9 (learned and uniform weights)

tables:
  quora:
    task: quora
    metrics: [sari, bleu2, meteor, novelty]
    paper: rd_table9

rows:  # No context is pruned. Without a step of learning, the weights stay uniform.
  learned_6:
    {system: rd, selections: [top], settings: &six {contexts: 6, kept_contexts: 6, min_weight: 0}}
  uniform_6:
    {system: rd, selections: [top], settings: {<<: *six, weight_steps: 0}}
  learned_10:
    {system: rd, selections: [top], settings: &ten {contexts: 10, kept_contexts: 10, min_weight: 0}}
  uniform_10:
    {system: rd, selections: [top], settings: {<<: *ten, weight_steps: 0}}
