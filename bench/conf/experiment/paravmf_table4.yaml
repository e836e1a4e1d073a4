# For a cluster with GPUs: it trains both models on two million pairs.
title: PARAvMF, Table 4 (the larger corpus)

models:
  parace:
    recipe: parace_paper
    settings: &large
      data: {corpora: [mix_2m]}
      autoencoding_share: 0.001
      denoise: true
      schedule: {steps: 80000}
  paravmf: {recipe: paravmf_paper, settings: *large}

tables:
  meaning:
    task: iwslt
    metrics: [bertscore_rescaled_source, meteor_nltk_source, copy_rate]
    paper: paravmf_table4a
  diversity:
    task: iwslt
    limit: 2000
    metrics: [bertscore_rescaled_source, iou, wer, pted]
    thresholds: [0.85, 0.9, 0.95]
    paper: paravmf_table4b

rows:
  parace: {system: parace, trained: {checkpoint: parace}}
  paravmf: {system: paravmf, trained: {checkpoint: paravmf}}
