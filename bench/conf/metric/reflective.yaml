# How well an output predicts the text that follows its reference.
_target_: bench.ReflectiveScore
model: openai-community/gpt2
contexts: 20
context_length: 20
top_p: 0.7
