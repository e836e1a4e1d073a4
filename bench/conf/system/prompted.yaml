# An instruction-tuned chat model or encoder-decoder.
# Of a chat model's reply, the output is the first line that does not end in a colon.
_target_: bench.systems.Prompted
