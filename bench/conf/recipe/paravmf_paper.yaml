# PARAvMF as the authors' code trains it, for a GPU. Put fastText's Wikipedia vectors and MUSE's
# dictionary under data_dir first; docs/paravmf.md says where they are.
defaults:
  - paravmf

data:
  corpora: [iwslt]
  vocabulary_size: 100000
  min_count: 1
  vectors: ["${data_dir}/fasttext/wiki.en.bin", "${data_dir}/fasttext/wiki.fr.bin"]
  seed_dictionary: ${data_dir}/dictionaries/en-fr.0-5000.txt
autoencode: [en]
model: {layers: 6, width: 512, feed_forward: 1024}
schedule: {steps: 50000, batch_tokens: 4000, batches_per_step: 2, learning_rate: 7.5e-4, validate_every: 1000}
