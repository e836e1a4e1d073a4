# It trains three models, for about ten minutes each on two cores.
title: PARAvMF, Table 7 (ablations)

models:
  whole:
    recipe: paravmf
    settings: {schedule: &short {steps: 2500, validate_every: 1250}}
  no_source_tag:
    recipe: paravmf
    settings: {schedule: *short, source_tag: false}
  no_autoencoding:
    recipe: paravmf
    settings: {schedule: *short, autoencode: []}

tables:
  iwslt:
    task: iwslt
    metrics: [bleu_source, bertscore_rescaled_source, meteor_nltk_source]
    paper: paravmf_table7
  tatoeba:
    task: tatoeba
    metrics: [bleu_source, bertscore_rescaled_source, meteor_nltk_source]

rows:  # Words of the other language are kept, since the ablations are about them.
  paravmf: {system: paravmf, settings: &keep {stray_words: keep}, trained: {checkpoint: whole}}
  no_source_tag: {system: paravmf, settings: *keep, trained: {checkpoint: no_source_tag}}
  no_autoencoding: {system: paravmf, settings: *keep, trained: {checkpoint: no_autoencoding}}
