title: Reflective Decoding, Table 2 (αNLG)

tables:  # The paper has human ratings alone; `human export protocol=coherence` collects them.
  anlg:
    task: anlg
    metrics: [bertscore, meteor, bleu, rougeL]
    paper: rd_table2

models:
  o1o2: {recipe: o1o2_small}
  comet_txt: {recipe: comet_txt_small}
  comet_emb: {recipe: comet_emb_small}

rows:
  rd: {system: rd}
  gpt2_fixed: {system: gpt2_fixed}
  o1o2: {system: o1o2, trained: {model: o1o2}}
  comet_txt: {system: comet_txt, trained: {model: comet_txt}, task: anlg}
  comet_emb: {system: comet_emb, trained: {model: comet_emb}, task: anlg}
  grf: {system: grf}
  copy: {system: copy}  # Both observations.
