# Teaches a RoBERTa or a GPT-2 to write right to left, for rd.
# The defaults made the bundled model: see bench/weights/backward_lm/README.md.
# The texts below are not shipped or downloaded.
# To reverse-tune all of a GPT-2, which needs a GPU and far more text, start from
# base=openai-community/gpt2 rank=0 learning_rate=1e-4 batch_tokens=8192 steps=100000.
_target_: bench.training.BackwardLMRecipe

# One file, a list of files (drawn from by size), or a list with weights.
texts:
  - {path: "${data_dir}/english/stackexchange.jsonl.gz", weight: 44}
  - {path: "${data_dir}/english/cooking_questions.jsonl.gz", weight: 3}
  - {path: "${data_dir}/english/wikinews.jsonl.gz", weight: 33}
  - {path: "${data_dir}/english/wikipedia.jsonl.gz", weight: 12}
  - {path: "${data_dir}/english/oanc.jsonl.gz", weight: 8}
exclude: '\bquora\b'  # Documents that match are left out: they may quote the test set.

base: FacebookAI/roberta-base  # A RoBERTa gets two streams; a GPT-2 is tuned on reversed text.
forward: openai-community/gpt2  # Its partner: gives the tokenizer, and the loss to compare with.
rank: 32  # Of the adapters. 0 trains all weights of a GPT-2.

steps: 1400
learning_rate: 1.0e-3
batch_tokens: 960
window_lengths: [64, 80, 80, 80, 80, 96, 96, 120, 160, 240]  # One is drawn for each batch.
title_share: 0.25  # Windows that set a document's title beside its text.
repeat_share: 0.3  # Windows that repeat a stretch of themselves.
checkpoint_every: 200

test_text: null  # Scored at the end, besides the 2% of documents that are held out.
test_windows: 256
