title: PARAvMF, Table 3 (ParaNMT)

tables:
  paranmt:
    task: paranmt
    metrics: [bertscore_rescaled_source, meteor_nltk_source, copy_rate]
    paper: paravmf_table3

rows:
  bp_vmf: {system: bp_vmf}
  bp_ce: {system: bp_ce}
  parace: {system: parace}
  paravmf: {system: paravmf}
  paranmt: {system: reference}  # Its own back-translations.
