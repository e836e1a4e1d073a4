# PARAvMF, along the dial, read through the critic. A source with no sound rewording is copied.
# docs/paravmf.md describes each setting.
_target_: bench.systems.CheckedRewording
name: paravmf_plus
checkpoint: bundled  # Or a folder that `train` printed.
