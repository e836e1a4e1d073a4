# Reflective Decoding, changed to keep the meaning.
# docs/rd-plus.md describes each setting.
defaults:
  - rd
  - _self_

_target_: bench.systems.ReflectivePlus
name: rd_plus
as_sentence: true
restate: true
beam: 20
copy_cost: 1.0
word_cost: 4.0
keep_facts: true
max_bleu: 70.0
predict_source: true
retries: 1
