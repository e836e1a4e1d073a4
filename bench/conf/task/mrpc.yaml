# News sentences: the true pairs of MRPC's test split.
# Its file is msr_paraphrase_test.txt, in <data_dir>/judgements/mrpc/.
_target_: bench.data.MRPC
