# CGMH: edits the source word by word, by Metropolis-Hastings sampling.
# docs/baselines.md describes each setting.
_target_: bench.systems.CGMH
forward: openai-community/gpt2
backward: bundled
backward_device: null
memory_gb: 4.0
steps: 100
candidates: 50
keywords: 3
hardness: 5.0
