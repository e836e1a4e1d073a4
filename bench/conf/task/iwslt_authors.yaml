# 200 TED sentences, for which the PARAvMF authors released their models' outputs.
# They are from tst2015 and tst2016, detokenised. The models may be older than the paper's.
_target_: bench.data.IWSLTAuthors
