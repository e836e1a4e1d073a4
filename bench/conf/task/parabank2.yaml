# Machine-made paraphrases, in QCPG's split of ParaBank 2.
# A source has about four references. Sources come in a fixed random order, so that `limit` takes a
# fair sample. The split is not that of Prakash et al. (2016), or of Hosking and Lapata. QCPG's
# repository is under Apache 2.0, and states no terms for the corpus.
# Its files are parabank2_test.csv.gz and parabank2_validation.csv.gz, in <data_dir>/qcpg_splits/.
_target_: bench.data.ParaBank2
