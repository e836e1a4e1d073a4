# An instruction-tuned chat model or encoder-decoder.
_target_: bench.systems.Prompted
model: Qwen/Qwen2.5-1.5B-Instruct
prompt: "Paraphrase this, and write nothing else: {source}"
beam: 1
lang: en
