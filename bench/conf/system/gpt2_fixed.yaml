# For αNLG: the first sentence that GPT-2 writes after the two observations.
_target_: bench.systems.FixedGPT2
model: openai-community/gpt2
prompt: "{first} {second} Because,"
top_p: 0.9
length: 30  # In tokens.
