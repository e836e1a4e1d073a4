# Captions of one image, in QCPG's split of MSCOCO.
# A source has about three references, which often say other things. Sources come in a fixed random
# order, so that `limit` takes a fair sample. The split is not that of Prakash et al. (2016), or of
# Hosking and Lapata. QCPG's repository is under Apache 2.0, and states no terms for the corpus.
# Its files are mscoco_test.csv.gz and mscoco_validation.csv.gz, in <data_dir>/qcpg_splits/.
_target_: bench.data.MSCOCO
