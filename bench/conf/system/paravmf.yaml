# PARAvMF: a translation model with a vMF head, asked for the source's own language.
# docs/paravmf.md describes each setting.
_target_: bench.systems.ZeroShot
name: paravmf
checkpoint: bundled  # Or a folder that `train` printed.
head: vmf
beam: 1
stray_words: replace
dial: null  # Costs of repeating the source, such as [0.005,0.01,0.2]. Each adds a bolder candidate.
lang: en  # For the paraphrase command; a run uses its task's.
