# Quora Question Pairs: questions, each with a duplicate.
# By Iyer, Dandekar and Csernai (2017). The source is question1.
# To supply it, put quora_duplicate_questions.tsv, .tsv.gz or .parquet in <data_dir>/quora/.
_target_: bench.data.Quora
