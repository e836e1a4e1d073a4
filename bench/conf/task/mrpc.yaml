# News sentences: the true pairs of MRPC's test split.
_target_: bench.data.MRPC
url: null  # A mirror of the folder with its files.
