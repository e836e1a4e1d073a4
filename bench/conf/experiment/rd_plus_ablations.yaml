title: Each change of rd_plus, turned off

tables:
  quora:
    task: quora
    split: dev
    metrics: [valid, sari, novelty, copy_rate]

rows:
  rd_plus: {system: rd_plus, selections: [top]}
  sampled_contexts:  # A tenth of the paper's, at half their length.
    {system: rd_plus, selections: [top], settings: {restate: false, contexts: 8, context_length: 25}}
  sampling: {system: rd_plus, selections: [top], settings: {beam: 0}}
  no_copy_cost: {system: rd_plus, selections: [top], settings: {copy_cost: 0}}
  no_word_cost: {system: rd_plus, selections: [top], settings: {word_cost: 0}}
  any_facts: {system: rd_plus, selections: [top], settings: {keep_facts: false}}
  any_wording: {system: rd_plus, selections: [top], settings: {max_bleu: null}}
  equation_3: {system: rd_plus, selections: [top], settings: {predict_source: false}}
