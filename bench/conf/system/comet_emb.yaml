# For αNLG: o1o2, which first reads COMeT's inferences as vectors.
_target_: bench.systems.Comet
name: comet_emb
model: null  # The folder that `python -m bench train recipe=comet_emb` prints.
form: emb
top_p: 0.9
length: 30
