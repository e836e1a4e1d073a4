# ParaCE as the authors' code trains it, for a GPU.
# It differs from PARAvMF by more than its head.
defaults:
  - paravmf_paper

model: {head: softmax, dropout: 0.3, label_smoothing: 0.1}
schedule: {optimizer: adam, learning_rate: 3.0e-4, warm_up: 4000, weight_decay: 1.0e-4, clip: 25}
