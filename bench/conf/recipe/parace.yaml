# ParaCE for two cores: paravmf with the other head.
# The defaults made the bundled model.
defaults:
  - paravmf

model: {head: softmax, label_smoothing: 0.1}
