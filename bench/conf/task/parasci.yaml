# Sentences of scientific papers, lower-cased and tokenised.
# They are from the ACL Anthology or arXiv. About one in twenty has broken characters, which stay as
# published. No licence is stated, and the authors ask to be cited. Their paper's scores are on
# another split. Its files are acl_test.src and acl_test.tgt, or arxiv_test.*.
_target_: bench.data.ParaSCI
