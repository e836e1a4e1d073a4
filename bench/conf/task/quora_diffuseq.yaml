# Quora, in DiffuSeq's split.
# Its files, test.jsonl and valid.jsonl, may also lie in <data_dir>/quora/diffuseq/.
_target_: bench.data.QuoraDiffuSeq
