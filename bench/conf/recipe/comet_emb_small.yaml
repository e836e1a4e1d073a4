# comet_txt_small with the inferences as vectors. For two cores.
defaults:
  - comet_txt_small
  - _self_

form: emb
