# Quora, in UPSA's split, which is lower-cased and tokenised.
# Its files, origin.txt and ref.txt, may also lie in <data_dir>/quora/upsa/.
_target_: bench.data.QuoraUPSA
