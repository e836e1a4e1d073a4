# PG-IL at its authors' size, on Quora's training pairs.
# seq2seq.yaml describes the settings that have no comment here.
# Unlike its authors', it trains with Adam from torch's initial weights, and leaves out long pairs
# where they cut at 20 words. It reads lower case, and outputs get the source's capitals back.
# To tell the effect of imitation from that of more steps, train with reference_share=1.
_target_: bench.training.PGILRecipe
task: {_target_: bench.data.Quora}
split: train
extra: null
extra_columns: [question1, question2]
extra_label: null
hold_out: []
vocabulary_size: 5000
embedding: 128
hidden: 256  # In each direction of the encoder, and in the decoder.
most_words: 25  # Longer pairs are left out.
steps: 16000  # Of both stages.
batch_size: 64
learning_rate: 1.0e-3
validate_every: 500  # The first stage ends with the weights that had the lowest dev loss.
imitation_steps: 4000
imitation_rate: 1.0e-5
reference_share: 0.5  # In imitation: how often the last word read is the reference's, not its own.
checkpoint_every: 500
data_dir: ${data_dir}
