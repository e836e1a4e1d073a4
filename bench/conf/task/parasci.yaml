# Sentences of scientific papers, lower-cased and tokenised.
_target_: bench.data.ParaSCI
corpus: acl  # Or arxiv.
url: null  # A mirror of the folder with its files.
