# Fine-tunes GPT-2 on αNLG's plausible hypotheses. It wants a GPU.
# seq2seq.yaml describes the settings.
_target_: bench.training.FineTuningRecipe
base: openai-community/gpt2  # Any causal model. The paper's is gpt2-large.
task: {_target_: bench.data.ANLG}
split: train
prompt: "First: {first} Last: {second} In between:"
steps: 7000
batch_size: 32
learning_rate: 5.0e-5
checkpoint_every: 500
data_dir: ${data_dir}
