system:
  _target_: bench.systems.reflective.system.ReflectiveDecoding
  name: rd
  forward: models_6c46805/forward
  backward: models_6c46805/reversed
  backward_device: null
  memory_gb: 4.0
  contexts: 4
  context_length: 8
  context_top_p: 0.7
  allow_copy: false
  weight_steps: 10
  weight_rate: 0.1
  kept_contexts: 6
  min_weight: 0.05
  entropy: 4.0
  samples: 4
  extra_length: 5
  keep_fragments: false
  max_source_tokens: 100
  static_shapes: false
task:
  _target_: bench.data.sample.Sample
  name: sample
metrics:
- _target_: bench.metrics.judge.Quality
  name: quality
  judge: models_5310c09/judge
- _target_: bench.metrics.judge.Meaning
  name: meaning
  judge: models_5310c09/judge
- _target_: bench.metrics.judge.Fluency
  name: fluency
  judge: models_5310c09/judge
- _target_: bench.metrics.judge.Reworded
  name: reworded
- _target_: bench.metrics.sari.SARI
  name: sari
- _target_: bench.metrics.bleu.BLEU
  name: bleu
  max_order: 4
  lowercase: false
  tokenize: 13a
  smooth: exp
  level: corpus
- _target_: bench.metrics.bleu.Novelty
  name: novelty
  lowercase: true
  tokenize: 13a
normalize: true
selections:
- top
- '30'
- checked
split: test
limit: 6
seed: 0
device: cpu
precision: float32
