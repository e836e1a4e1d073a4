# Translates to the other language and back, with the softmax model.
# docs/paravmf.md describes each setting.
_target_: bench.systems.Pivot
name: bp_ce
checkpoint: bundled  # Or a folder that `train` printed.
back: null  # The checkpoint for the way back; by default, the same.
head: softmax
beam: 1
stray_words: replace
lang: en  # For the paraphrase command; a run uses its task's.
