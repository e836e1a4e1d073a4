# ParaCE with an open vocabulary: paravmf_subword with the other head.
defaults:
  - paravmf_subword

model: {head: softmax, label_smoothing: 0.1}
