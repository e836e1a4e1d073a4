# PARAvMF for two cores.
# It writes whole words. paravmf_blurred has an open vocabulary, and paravmf_paper has the paper's sizes.
# Of the named corpora, tatoeba leaves out the task's test and dev sentences, iwslt_sample is a
# slice in <data_dir>/iwslt/train-30k/, and mix_2m has a million pairs each from OPUS's giga-fren
# and OpenSubtitles. A TSV file has no header, and over 32 MiB must be UTF-8. Pairs with a blank
# side or over 100 tokens are dropped, and up to 1,000 are held out for validation.
# Ids, vectors and report.json go to train/paravmf_data-<hash>/, which recipes with the same `data`
# share. Vectors that are trained on several threads differ from one preparation to the next.
# Each validation saves losses.json and losses.png. model/ holds the last model, or with `patience`
# the best. Under torchrun, the number of processes changes the result only by rounding.
# With start_from, known words keep their vectors, and new ones are mapped into their space. To go
# on from the bundled models, use paravmf_blurred or parace_blurred.
_target_: bench.training.ParavmfRecipe

data:
  _target_: bench.training.paravmf.preparation.Preparation
  # Each is tatoeba, iwslt, iwslt_sample, mix_2m, a TSV file, a folder of those, or a list
  # of two aligned files.
  corpora: [tatoeba]
  langs: [en, fr]  # Of the first column or file, and of the second.
  subwords: false  # Units smaller than words, so that any name or number can be written.
  placeholders: false  # Whole words, with names, numbers and rare words carried by placeholders.
  vocabulary_size: 30000  # For both languages together.
  min_count: 4
  # woven: train on both sides of each pair at once, which gives one space.
  # separate: train on each side, then align. Or a list of two .vec or .bin files, to align.
  vectors: woven
  vector_size: 128  # These two are for vectors that are trained.
  vector_epochs: 10
  vector_noise: 0.0  # Adds a random vector of this length to each, to set like ones apart.
  language_gap: 0.4  # Sets the languages apart along one more dimension. 0 adds none.
  seed_dictionary: null  # To align with; else by self-learning from the words spelled alike.
  test_dictionary: null  # To report precision@1 on.
  data_dir: ${data_dir}

autoencode: [en, fr]  # The languages to paraphrase. The paper trains a model for each.
autoencoding_share: 0.01  # For each of them, as a share of the translation examples.
denoise: false  # Shuffle or drop words of the autoencoding sources.
swap_shared: 0.0  # The chance that a unit which both sides have turns into a random one.
swap_translations: 0.0  # With placeholders: the chance that an autoencoded word is read as a translation.
source_tag: true  # Whether the start token opens the source too.
start_from: null  # A checkpoint to go on from, or bundled. Its sizes must be those below.

model:
  head: vmf  # vmf or softmax
  layers: 3
  decoder_layers: null  # If not as many.
  width: 256
  attention_heads: 4
  feed_forward: 512
  dropout: 0.0  # A few epochs are too few to overfit.
  frozen_inputs: true  # Encoder and decoder read the word vectors, not learned embeddings.
  blur: 0.0  # With placeholders: how far the encoder reads a word as its translations, up to 1,
  sharp_words: 0  # but for so many of the commonest words.
  vmf_loss: released  # Or regularised: Kumar and Tsvetkov's.
  label_smoothing: 0.0  # These three are for the softmax head.
  softmax_sample: 0  # Train on the batch's words and so many others. 0 takes all.
  tie_embeddings: false  # Without frozen_inputs.

schedule:
  _target_: bench.training.paravmf.trainer.Schedule
  steps: 8000
  batch_tokens: 1500  # Padding included, on the longer side.
  batches_per_step: 1  # Under torchrun, a multiple of the processes.
  optimizer: adam  # With L2 weight decay; or radam or muon, with decoupled.
  learning_rate: 1.5e-3
  warm_up: 400
  weight_decay: 0.0
  clip: 5
  validate_every: 500  # A checkpoint is saved then.
  patience: null  # Stop after so many validations without a lower autoencoding loss.
