_target_: bench.metrics.BLEURT
checkpoint: lucadiliello/BLEURT-20  # A PyTorch conversion, by hub name or folder.
