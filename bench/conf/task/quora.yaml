_target_: bench.data.Quora
urls: null  # Mirrors to download from, in place of the usual two.
