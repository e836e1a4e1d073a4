# comet_txt with the inferences as vectors. It wants a GPU.
defaults:
  - comet_txt
  - _self_

form: emb
