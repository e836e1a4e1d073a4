# The judge behind meaning, fluency and quality.
# bench/weights/judge/README.md says how the bundled judge was made with it.
# The texts below are not shipped or downloaded; give your own, in the format of backward_lm's.
# The pass marks are set on tuning data that neither adapter has seen. That of meaning judges most
# pairs rightly, with equal weight on the four groups of docs/correlation.md.
_target_: bench.training.JudgeRecipe

data_dir: ${data_dir}  # It holds judgements/ and the tasks, whose test sentences are left out.
texts:  # Open text to spoil. As many sentences come from each file.
  - ${data_dir}/english/cooking_questions.jsonl.gz
  - ${data_dir}/english/stackexchange.jsonl.gz
  - ${data_dir}/english/wikinews.jsonl.gz
  - ${data_dir}/english/oanc.jsonl.gz
never: []  # CSV files of further sentences to leave out.
start_from: null  # A judge whose adapters to go on from: bundled, or a folder.

lessons:  # How many of each kind. bench/training/judge/lessons.py says what they are.
  parabank: 1000
  paws: 1200
  stsb: 1200
  tpme: 2000
  demetr: 2400
  paranlu: 1000
  read_pairs: 3000
  written_pairs: 6500
  spoiled_paraphrases: 2800
  translations: 900
  spoiled_meaning: 400
fluency_lessons:  # Those of the second adapter.
  cola: 4500
  tpme_grammar: 800
  read_grammar: 2000
  written_grammar: 3600
  spoiled_grammar: 1000

base: cross-encoder/nli-deberta-v3-base
embedder: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2  # It is not trained.
rank: 16
adapted_layers: 8  # The upper ones.

steps: 850
fluency_steps: 180
batch_tokens: 1080
learning_rate: 5.0e-4
checkpoint_every: 50
calibration_size: 300  # The most judgements from each held-out set, to weigh the evidence by.
