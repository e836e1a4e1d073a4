# The constituency parser that pted uses.
# The defaults made the bundled parser: see bench/weights/parser/README.md.
# A BiLSTM labels every span, and CKY finds the likeliest tree. Stanza's parser would also need a
# tokenizer, a tagger and word vectors for each language, and stores them as pickles.
# Training drops function tags, empty elements and disfluencies. Languages other than French are cut
# into words by the English rules.
_target_: bench.training.ParserRecipe

# Each path is a file of trees in Penn bracket format, or a folder of .mrg or .ptb files.
# A sixth of each gold treebank is held out, for dev and test; the others only train,
# and without their questions.
treebanks:
  - {path: "${data_dir}/treebank/masc", lang: en, gold: true}
  - {path: "${data_dir}/treebank/gum/const", lang: en, gold: false}
  - {path: "${data_dir}/treebank/sequoia", lang: fr, gold: true}

base: google-bert/bert-base-multilingual-cased  # Frozen.
layers: [5, 7, 9]  # Up to 9, so that French BERTScore and the parser share one loaded model.
width: 256
dropout: 0.3

epochs: 6
learning_rate: 2.0e-3
batch_words: 400
question_repeats: 4  # Treebanks have few questions, and paraphrase tasks have many.
lowercase_share: 0.1  # Sentences that are also seen in lower case. All questions are.
