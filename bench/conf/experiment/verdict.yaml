# Which of the two papers' methods is better, where they reword equally much.
title: Reflective Decoding against PARAvMF, at equal novelty
versus: [rd, paravmf]
latex: {full: true}  # The verdict chooses among the selections.

tables:
  quora: {task: quora, limit: 200, metrics: &metrics [novelty, quality, meaning]}
  iwslt: {task: iwslt, limit: 50, metrics: *metrics}
  mscoco: &domain {task: mscoco, limit: 30, metrics: *metrics, pool: other domains}
  wikianswers: {<<: *domain, task: wikianswers}
  parabank2: {<<: *domain, task: parabank2}
  parasci: {<<: *domain, task: parasci}
  mrpc: {<<: *domain, task: mrpc}

rows:
  rd: {system: rd, selections: [top, 30, 45]}
  paravmf:
    system: paravmf
    settings: {dial: [0.005, 0.01, 0.03, 0.2]}
    selections: [top, 30, 45]
  llm: {system: llm, selections: [checked]}
