# Quora Question Pairs: questions, each with a duplicate.
_target_: bench.data.Quora
urls: null  # Mirrors to download from, in place of the usual two.
