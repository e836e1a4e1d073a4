# A prompted model that is small enough for two cores.
# Chosen on Quora dev, where SmolLM2-135M-Instruct mostly answered the questions.
defaults:
  - prompted
  - _self_

model: google/flan-t5-base
prompt: "Write a paraphrase of this sentence, in other words: {source}"
