system:
  _target_: bench.systems.baselines.from_scratch.PGIL
  name: pg_il
  model: runs/train/pg_il-1253ad02c8/model
  imitation: true
  beam: 2
  allow_seen: false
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
- '45'
split: test
limit: 6
seed: 0
device: cpu
precision: float32
