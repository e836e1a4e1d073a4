# NLTK's METEOR, as a mean over sentences.
_target_: bench.metrics.MeteorNLTK
