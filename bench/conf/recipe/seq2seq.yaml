# BART on Quora's training pairs, for about three epochs. It wants a GPU.
# ++recipe.by_length=true batches pairs of like length, which saves about half of BART's work. A
# base model's ban on repeated n-grams is dropped, since it would change what a source says twice.
# The model's folder keeps its prompt, and training.json beside it has the dev loss before and
# after.
_target_: bench.training.FineTuningRecipe
base: facebook/bart-base  # Any encoder-decoder, by hub name or folder.
task: {_target_: bench.data.Quora}
split: train  # Or sample: as much of it as the file at hand holds.
extra: null  # A table or JSON lines whose every row is a paraphrase pair,
extra_columns: [question1, question2]  # in these columns.
extra_label: null  # A column of 0s and 1s in extra, such as is_duplicate. Only the 1s are kept.
hold_out: []  # More tasks to keep out of training: [{_target_:bench.data.QuoraDiffuSeq}]
prompt: "{source}"
steps: 14000
batch_size: 32
learning_rate: 3.0e-5
checkpoint_every: 500
data_dir: ${data_dir}
