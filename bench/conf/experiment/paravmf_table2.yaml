title: PARAvMF, Table 2 (diversity)

tables:
  en:
    task: iwslt
    limit: 2000
    metrics: [bertscore_rescaled_source, iou, wer, pted]
    thresholds: [0.85, 0.9, 0.95]
    paper: paravmf_table2_en
  fr:
    task: iwslt
    settings: {lang: fr}
    limit: 2000
    metrics: [bertscore_rescaled_source, iou, wer, pted]
    thresholds: [0.85, 0.9, 0.95]
    paper: paravmf_table2_fr

rows:
  parace: {system: parace}
  paravmf: {system: paravmf}
