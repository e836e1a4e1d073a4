# Tatoeba: short everyday sentences, in English or French. It has no references.
# From ManyThings' release of 7 April 2019. The English has five words or more.
_target_: bench.data.Tatoeba
