# Reflective Decoding at the paper's settings, with small models.
# docs/reflective-decoding.md describes each setting.
_target_: bench.systems.ReflectiveDecoding
name: rd
forward: openai-community/gpt2
backward: bundled
backward_device: null
memory_gb: 4.0
contexts: 80
context_length: 50
context_top_p: 0.7
allow_copy: false
weight_steps: 160
weight_rate: 0.1
kept_contexts: 6
min_weight: 0.05
entropy: 4.0
samples: 30
extra_length: 5
keep_fragments: false
max_source_tokens: 100
static_shapes: false
