# @package _global_
# The paper's settings for αNLG. Novelty means nothing here.
selections: [top]
system:
  _target_: bench.systems.ReflectiveInfilling
  contexts: 50
  context_top_p: 0.9
  entropy: 6.0
  samples: 20
  extra_length: 20
