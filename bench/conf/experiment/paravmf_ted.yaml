# The paper's setting: models that learned from TED talks. Their outputs are published.
# For more sentences it must train: give it
# '+experiment.models.paravmf.settings.data.corpora=[iwslt]', and the same for parace.
title: PARAvMF, Tables 1 and 2, after training on TED talks

models:
  paravmf: {recipe: paravmf_ted}
  parace: {recipe: parace_ted}

tables:
  meaning_en: &english
    task: iwslt
    limit: 500
    metrics: [bertscore_rescaled_source, meteor_nltk_source, copy_rate]
    paper: paravmf_table1_en
  meaning_fr: &french
    <<: *english
    settings: {lang: fr}
    metrics: [bertscore_rescaled_source, meteor_source, copy_rate]
    paper: paravmf_table1_fr
  diversity_en:
    <<: *english
    metrics: &diversity [bertscore_rescaled_source, iou, wer, pted]
    thresholds: &thresholds [0.85, 0.9, 0.95]
    paper: paravmf_table2_en
  diversity_fr:
    <<: *french
    metrics: *diversity
    thresholds: *thresholds
    paper: paravmf_table2_fr

rows:  # The names keep them apart from the bundled models' rows in the leaderboard.
  bp_ce_ted:
    system: bp_ce
    settings: {name: bp_ce_ted}
    trained: {checkpoint: parace}
    only: &meaning [meaning_en, meaning_fr]
  bp_vmf_ted:
    {system: bp_vmf, settings: {name: bp_vmf_ted}, trained: {checkpoint: paravmf}, only: *meaning}
  parace_ted: {system: parace, settings: {name: parace_ted}, trained: {checkpoint: parace}}
  paravmf_ted: {system: paravmf, settings: {name: paravmf_ted}, trained: {checkpoint: paravmf}}
