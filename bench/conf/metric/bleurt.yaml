# BLEURT: a model's estimate of a person's rating.
# metric.bleurt.checkpoint is a PyTorch conversion, by hub name or folder: lucadiliello/BLEURT-20
# (the default, multilingual), or an English one such as Elron/bleurt-base-512. TensorFlow
# checkpoints are refused. The score is 100 times the mean rating against the best reference.
_target_: bench.metrics.BLEURT
