# BLEURT: a model's estimate of a person's rating.
_target_: bench.metrics.BLEURT
checkpoint: lucadiliello/BLEURT-20  # A PyTorch conversion, by hub name or folder.
