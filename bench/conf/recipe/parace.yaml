# ParaCE for two cores: paravmf with the other head.
defaults:
  - paravmf

model: {head: softmax, label_smoothing: 0.1}
