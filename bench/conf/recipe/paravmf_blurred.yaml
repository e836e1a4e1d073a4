# PARAvMF for two cores, in whole words with placeholders, read through their translations.
# A subword's neighbours are other pieces, so a near miss is a misspelling; a word's are its
# synonyms.
# Numbers, rare words, and capitalised words outside a language's 1,500 commonest are placeholders.
# A word's target vector is its own plus the mean of its translations', since context alone puts
# "buy" beside "sell". The vectors are whitened by frequency, or else common words crowd together.
# The paper's autoencoding_share of 0.01 is too little for a short training, after which the model
# drops and repeats words.
defaults:
  - paravmf

data:
  corpora:
    - tatoeba
    - ${data_dir}/parallel/cocoa-mt.tsv.gz
    - ${data_dir}/parallel/diabla.tsv.gz
    - ${data_dir}/parallel/europarl.tsv.gz
    - ${data_dir}/parallel/flores.tsv.gz
    - ${data_dir}/parallel/gutenberg-darwin.tsv.gz
    - ${data_dir}/parallel/gutenberg-novels.tsv.gz
    - ${data_dir}/parallel/mintaka.tsv.gz
    - ${data_dir}/parallel/mt-geneval.tsv.gz
    - ${data_dir}/parallel/ntrex.tsv.gz
    - ${data_dir}/parallel/pud.tsv.gz
    - ${data_dir}/parallel/tico19.tsv.gz
    - ${data_dir}/parallel/xc-translate.tsv.gz
    - ${data_dir}/parallel_more/europarl-spoken.tsv.gz
    - ${data_dir}/parallel_more/tatoeba-new.tsv.gz
  placeholders: true
  min_count: 30
  vector_epochs: 2
  vector_noise: 0.3

autoencoding_share: 0.5
swap_translations: 0.9

model: {decoder_layers: 2, blur: 1.0, sharp_words: 400}
schedule: {steps: 3200, validate_every: 400, batch_tokens: 3000, optimizer: muon, learning_rate: 3.0e-3, warm_up: 50, weight_decay: 0.02}
