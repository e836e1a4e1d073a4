# ParaCE for two cores: the same data and sizes as paravmf.
defaults:
  - paravmf

model: {head: softmax, label_smoothing: 0.1, tie_embeddings: true}
schedule: {optimizer: adam, learning_rate: 1.0e-3, warm_up: 400, clip: 25}
