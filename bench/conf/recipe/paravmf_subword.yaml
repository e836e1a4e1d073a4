# PARAvMF with an open vocabulary and long sentences, for two cores.
# SentencePiece cuts the words, and the head predicts the units' vectors. vector_noise and
# swap_shared teach it to copy an unseen name. The price of the second is that it copies more
# sentences whole, and may leave a unit that both languages have untranslated.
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
