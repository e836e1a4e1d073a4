# ParaCE: PARAvMF with a softmax head.
# docs/paravmf.md describes each setting.
_target_: bench.systems.ZeroShot
name: parace
checkpoint: bundled  # Or a folder that `train` printed.
head: softmax
beam: 1
stray_words: replace
dial: null  # Costs of repeating the source, such as [0.005,0.01,0.2]. Each adds a bolder candidate.
lang: en  # For the paraphrase command; a run uses its task's.
