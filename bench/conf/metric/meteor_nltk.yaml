# NLTK's METEOR, as a mean over sentences.
# It reads 13a tokens against references, and splits at white space against the source.
_target_: bench.metrics.MeteorNLTK
