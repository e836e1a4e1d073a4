# PARAvMF for two cores. paravmf_paper has the paper's sizes.
_target_: bench.training.ParavmfRecipe

data:
  _target_: bench.training.paravmf.preparation.Preparation
  # Each is tatoeba, iwslt, iwslt_sample, mix_2m, a TSV file, or a list of two aligned files.
  corpora: [tatoeba]
  langs: [en, fr]  # Of the first column or file, and of the second.
  vocabulary_size: 30000  # For both languages together.
  min_count: 2
  # woven: train on both sides of each pair at once, which gives one space.
  # separate: train on each side, then align. Or a list of two .vec or .bin files, to align.
  vectors: woven
  vector_size: 128  # These two are for vectors that are trained.
  vector_epochs: 10
  seed_dictionary: null  # To align with; else by self-learning from the words spelled alike.
  test_dictionary: null  # To report precision@1 on.
  data_dir: ${data_dir}

autoencode: [en, fr]  # The languages to paraphrase. The paper trains a model for each.
autoencoding_share: 0.01  # For each of them, as a share of the translation examples.
denoise: false  # Shuffle or drop words of the autoencoding sources.
source_tag: true  # Whether the start token opens the source too.

model:
  head: vmf  # vmf or softmax
  layers: 3
  width: 256
  attention_heads: 4
  feed_forward: 512
  dropout: 0.1
  vmf_loss: released  # Or regularised: Kumar and Tsvetkov's.
  label_smoothing: 0.0  # These two are for the softmax head.
  tie_embeddings: false

schedule:
  _target_: bench.training.paravmf.trainer.Schedule
  steps: 9000
  batch_tokens: 2000  # Padding included, on the longer side.
  batches_per_step: 1  # Under torchrun, a multiple of the processes.
  optimizer: radam  # With decoupled weight decay; or adam, with L2.
  learning_rate: 2.0e-3
  warm_up: 0
  weight_decay: 1.0e-5
  clip: 5
  validate_every: 500  # A checkpoint is saved then.
  patience: null  # Stop after so many validations without a lower autoencoding loss.
