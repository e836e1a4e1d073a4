# Reflective Decoding with the authors' pair of 1.5B models.
# They come from third-party mirrors (6 GB each). Folders work too.
defaults:
  - rd
  - _self_

name: rd_paper
forward: danyaljj/opengpt2_pytorch_forward
backward: danyaljj/opengpt2_pytorch_backward
