# UPSA's outputs beside ours, and other papers' figures on their own splits.
title: Beside the literature

tables:
  ours:
    title: under our scoring
    task: quora_upsa
    limit: 200
    metrics: [quality, meaning, sari, bleu, novelty]
  theirs: &upsas_scoring
    title: under UPSA's scoring
    task: quora_upsa
    limit: 200
    metrics: [bleu, ibleu]
    metric:
      bleu: &sentence_bleu {level: sentence, smooth: floor, tokenize: none}
      ibleu: {<<: *sentence_bleu, alpha: 0.9}
    note: >-
      UPSA's metrics split at white space, so every output is first lower-cased and tokenised, as
      UPSA's are. The nine references that its files misplace are given to their own sources.
  whole:
    <<: *upsas_scoring
    title: as UPSA published it
    settings: {as_published: true}
    limit: null
    normalize: false
    paper: upsa
    note: ""
  diffuseq:
    task: quora_diffuseq
    metrics: [rougeL]
    paper: diffuseq_table1

rows:
  upsa: {system: upsa, task: quora_upsa}
  llm: {system: llm, selections: [top, checked], only: &first_200 [ours, theirs]}
  rd_plus: {system: rd_plus, selections: [top], only: *first_200}
  copy: {system: copy, only: [ours, theirs, diffuseq]}
