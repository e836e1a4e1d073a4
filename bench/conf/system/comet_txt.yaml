# For αNLG: o1o2, which first reads COMeT's inferences as words.
_target_: bench.systems.Comet
name: comet_txt
model: null  # The folder that `python -m bench train recipe=comet_txt` prints.
form: txt
top_p: 0.9
length: 30
