# Quora, in DiffuSeq's split.
_target_: bench.data.QuoraDiffuSeq
url: null  # A mirror of the folder with its files.
