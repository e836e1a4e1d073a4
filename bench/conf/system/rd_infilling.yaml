# Reflective Decoding for an infilling task of your own.
# On task=anlg, system=rd is this.
defaults:
  - rd
  - _self_

_target_: bench.systems.ReflectiveInfilling
contexts: 50
context_top_p: 0.9
entropy: 6.0
samples: 20
extra_length: 20
