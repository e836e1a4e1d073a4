# αNLG: write what happened between two observations.
# Its references, about four each, are as Yu et al. (2022) gathered them. `train` has the plausible
# hypotheses of αNLI for all stories outside test and dev, and `sample` as many as the file at hand
# holds. Its files are test.source, test.target, val.source and val.target; to train, also
# train.jsonl and train-labels.lst, or anli.zip.
_target_: bench.data.ANLG
