# @package system
# The paper's settings for αNLG.
_target_: bench.systems.ReflectiveInfilling
contexts: 50
context_top_p: 0.9
entropy: 6.0
samples: 20
extra_length: 20
