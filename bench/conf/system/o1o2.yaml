# For αNLG: GPT-2, fine-tuned on the observations.
_target_: bench.systems.TunedGPT2
model: null  # The folder that `python -m bench train recipe=o1o2` prints.
top_p: 0.9
length: 30
