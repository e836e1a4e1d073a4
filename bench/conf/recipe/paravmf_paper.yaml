# PARAvMF as the authors' code trains it, for a GPU.
# Put fastText's Wikipedia vectors and MUSE's dictionary under data_dir first;
# docs/paravmf.md says where they are.
defaults:
  - paravmf

data:
  corpora: [iwslt]
  vocabulary_size: 100000
  min_count: 1
  language_gap: 0
  vectors: ["${data_dir}/fasttext/wiki.en.bin", "${data_dir}/fasttext/wiki.fr.bin"]
  seed_dictionary: ${data_dir}/dictionaries/en-fr.0-5000.txt
autoencode: [en]
model: {layers: 6, width: 512, feed_forward: 1024, dropout: 0.1, frozen_inputs: false}
schedule:
  steps: 50000
  batch_tokens: 4000
  batches_per_step: 2
  optimizer: radam
  learning_rate: 7.5e-4
  warm_up: 0
  weight_decay: 1.0e-5
  validate_every: 1000
