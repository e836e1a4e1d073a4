title: A pinned table
tables:
  sample:
    task: sample
    limit: 6
    normalize: true
    metrics: [quality, meaning, sari, bleu]
    metric: {quality: {judge: models_5310c09/judge}, meaning: {judge: models_5310c09/judge}}
models:
  pointer: {recipe: tiny_pg_il}
rows:
  theirs: {system: outputs, settings: {path: inputs/theirs.jsonl}, model: made up}
  pg_il: {system: pg_il, trained: {model: pointer}, settings: {beam: 2}}
  truncate: {system: truncate}
