# The judge behind meaning, fluency and quality.
# The defaults made the bundled judge: see bench/weights/judge/README.md.
_target_: bench.training.JudgeRecipe

data_dir: ${data_dir}  # It holds judgements/ and the tasks, whose test sentences are left out.
texts:  # Open text to spoil. As many sentences come from each file.
  - ${data_dir}/english/cooking_questions.jsonl.gz
  - ${data_dir}/english/stackexchange.jsonl.gz
  - ${data_dir}/english/wikinews.jsonl.gz
  - ${data_dir}/english/oanc.jsonl.gz
never:  # CSV files of further test sentences to leave out.
  - ${data_dir}/qcpg_splits/mscoco_test.csv.gz
  - ${data_dir}/qcpg_splits/parabank2_test.csv.gz
  - ${data_dir}/qcpg_splits/wikianswers_test.csv.gz

lessons:  # The most of each kind. bench/training/judge/lessons.py says what they are.
  parabank: 1400
  paws: 1700
  stsb: 1200
  written_pairs: 3400
  spoiled_paraphrases: 1700
  translations: 1200
  spoiled_meaning: 900
  cola: 6000
  parabank_grammar: 400
  written_grammar: 3400
  spoiled_grammar: 2000
fluency_lessons:  # Those of the second adapter, which starts from the first.
  cola: 8000
  written_grammar: 900
  spoiled_grammar: 500

base: cross-encoder/nli-deberta-v3-base
embedder: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2  # It is not trained.
rank: 16
adapted_layers: 8  # The upper ones.

steps: 850
fluency_steps: 165
batch_tokens: 720
learning_rate: 5.0e-4
checkpoint_every: 50
calibration_size: 400  # The most judgements from each held-out set, to weigh the evidence by.
