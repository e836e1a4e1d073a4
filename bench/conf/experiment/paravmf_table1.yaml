title: PARAvMF, Table 1 (meaning)

tables:  # The paper's METEOR is NLTK's for English, and Meteor 1.5 for French.
  en:
    task: iwslt
    metrics: [bertscore_rescaled_source, meteor_nltk_source, copy_rate]
    paper: paravmf_table1_en
  fr:
    task: iwslt
    settings: {lang: fr}
    metrics: [bertscore_rescaled_source, meteor_source, copy_rate]
    paper: paravmf_table1_fr

rows:
  bp_ce: {system: bp_ce}
  bp_vmf: {system: bp_vmf}
  parace: {system: parace}
  paravmf: {system: paravmf}
