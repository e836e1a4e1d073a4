# For a cluster with GPUs: it trains PARAvMF and ParaCE as the authors' code does.
defaults:
  - head_to_head
  - _self_

title: Reflective Decoding against PARAvMF, at full size

models:
  paravmf: {recipe: paravmf_paper}
  parace: {recipe: parace_paper}
  seq2seq: {recipe: seq2seq}
  pg_il: {recipe: pg_il}
  rvqvae: {recipe: rvqvae}

rows:
  rd: {system: rd_paper}
  rd_plus:
    settings:
      forward: danyaljj/opengpt2_pytorch_forward
      backward: danyaljj/opengpt2_pytorch_backward
  cgmh: {settings: {steps: 100, candidates: 50}}
  roundtrip: {system: roundtrip}
  prompted: {system: prompted}
  paravmf: {trained: {checkpoint: paravmf}}
  paravmf_plus: {trained: {checkpoint: paravmf}}
  parace: {trained: {checkpoint: parace}}
  bp_vmf: {trained: {checkpoint: paravmf}}
  bp_ce: {trained: {checkpoint: parace}}
