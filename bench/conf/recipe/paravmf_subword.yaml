# PARAvMF with an open vocabulary and long sentences, for two cores.
defaults:
  - paravmf

data:
  corpora: [tatoeba, "${data_dir}/parallel"]
  subwords: true
  vocabulary_size: 12000
  vector_epochs: 2
  vector_noise: 0.5

autoencoding_share: 0.01
swap_shared: 0.2

schedule: {steps: 9000}
