# The residual VQ-VAE at Transformer-base size, on Quora's questions, unpaired. It wants a GPU.
# seq2seq.yaml describes the settings that have no comment here.
# The start at α = 0.9, the rising penalty and the restart of unused codes are ours. training.json
# has the final α, the codes in use, and the BLEU of its reconstructions, with a warning under 50.
_target_: bench.training.RVQVAERecipe
task: {_target_: bench.data.Quora}
split: train
text: null  # A file of sentences, one a line, to learn from in place of the task's.
extra: null
extra_columns: [question1, question2]
extra_label: null
hold_out: []
vocabulary_size: 16000  # Subwords.
most_units: 64  # Longer sentences are left out.
layers: 6
width: 512
attention_heads: 8
feed_forward: 2048
dropout: 0.1
heads: 2  # H: the vectors that stand for a sentence.
codes: 256  # K, for each of them.
penalty: 1.0  # The weight of Σα² at the last step. It rises from 0.
steps: 50000
batch_size: 256
learning_rate: 3.0e-4
checkpoint_every: 1000
data_dir: ${data_dir}
