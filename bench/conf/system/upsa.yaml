# For quora_upsa: the outputs that Liu et al. (2020) published.
_target_: bench.systems.UPSA
data_dir: ${oc.select:data_dir,null}
