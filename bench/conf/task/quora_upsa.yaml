# Quora, in UPSA's split, which is lower-cased and tokenised.
_target_: bench.data.QuoraUPSA
url: null  # A mirror of the folder with its files.
