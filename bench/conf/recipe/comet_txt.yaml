# o1o2 with COMeT's inferences as words, after tuning T5-base on ATOMIC. It wants a GPU.
# Bhagavatula et al. (2020) use the original COMeT. We take the five slots of their restricted form,
# out of 18, and tag them with words, since brief training cannot teach new tokens. ATOMIC (Sap et
# al., 2019; CC BY 4.0) has its names varied, and most answers of "none" left out. The knowledge
# model stays frozen, and in comet_emb its vectors reach GPT-2 through a learned linear map.
defaults:
  - o1o2
  - _self_

_target_: bench.training.CometRecipe
form: txt
knowledge:  # A recipe, or the hub name or folder of an encoder-decoder that knows ATOMIC.
  _target_: bench.training.FineTuningRecipe
  base: google-t5/t5-base
  task: {_target_: bench.data.Atomic}
  split: train
  prompt: "{source} [GEN]"
  steps: 6000
  batch_size: 64
  by_length: true  # Pairs of like length share a batch, which saves padding.
  learning_rate: 3.0e-4
  data_dir: ${data_dir}
