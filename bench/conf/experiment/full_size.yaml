# For a cluster with GPUs: it trains PARAvMF and ParaCE as the authors' code does.
defaults:
  - head_to_head
  - _self_

title: Reflective Decoding against PARAvMF, at full size

models:
  paravmf: {recipe: paravmf_paper}
  parace: {recipe: parace_paper}

rows:
  # The forward model has the paper's size. The backward one is still the small bundled one.
  rd: {settings: {forward: openai-community/gpt2-xl}}
  paravmf: {trained: {checkpoint: paravmf}}
  paravmf_plus: {trained: {checkpoint: paravmf}}
  parace: {trained: {checkpoint: parace}}
  bp_vmf: {trained: {checkpoint: paravmf}}
  bp_ce: {trained: {checkpoint: parace}}
