# ParaNMT: sentences with back-translated paraphrases.
# This is Sarah Widder's sample, lower-cased and tokenised.
_target_: bench.data.ParaNMT
