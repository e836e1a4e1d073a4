# BERTScore against the source or a reference, with a small reward for changing the source.
# parascore_source is its authors' ParaScore.Free. It can pass 100.
_target_: bench.metrics.ParaScore
