_target_: bench.training.PGILRecipe
task: {_target_: user_5310c09.Rewordings}
split: train
vocabulary_size: 60
embedding: 12
hidden: 12
most_words: 25
steps: 80
batch_size: 8
learning_rate: 0.03
validate_every: 1000
imitation_steps: 10
imitation_rate: 0.01
reference_share: 0.5
