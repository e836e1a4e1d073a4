# Whether a vMF head is more diverse than softmax where the meaning is equal.
title: Meaning against novelty

tables:
  quora: {task: quora, metrics: [meaning, novelty, quality]}

rows:
  paravmf: &dialled
    system: paravmf
    settings: {dial: [0.005, 0.01, 0.015, 0.02, 0.05, 0.1, 0.3]}
    selections: [top, 20, 30, 45, 60]
  parace: {<<: *dialled, system: parace}
  rd: {system: rd, selections: [top, 30, 45, 60]}
