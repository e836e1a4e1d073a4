# The comparison that neither paper made. docs/experiments.md describes the keys.
title: Reflective Decoding against PARAvMF

tables:
  quora:
    task: quora
    metrics: [sari, bleu, meteor, bertscore, iou, wer, pted]
  iwslt:
    task: iwslt
    blank: [sari]  # It has no references.
    metrics: [bleu_source, meteor_source, bertscore_source, iou, wer, pted]

rows:
  rd: {system: rd}
  paravmf: {system: paravmf}
  paravmf_plus: {system: paravmf_plus}
  parace: {system: parace}
  bp_vmf: {system: bp_vmf}
  bp_ce: {system: bp_ce}
  copy: {system: copy}
  truncate: {system: truncate}
  telegraph: {system: telegraph}
  unrelated: {system: unrelated}
  reference: {system: reference, only: [quora]}
