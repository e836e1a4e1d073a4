# ParaNMT: sentences with back-translated paraphrases.
_target_: bench.data.ParaNMT
url: null  # A mirror of the folder with its files.
