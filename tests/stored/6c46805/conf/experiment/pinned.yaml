title: A pinned table
tables:
  sample: {task: sample, limit: 12, metrics: [sari, bleu, novelty], blank: [meteor], paper: rd_table1}
rows:
  ranked: {system: outputs, settings: {path: inputs/ranked.jsonl}, selections: [top, 45], model: made up}
  truncate: {system: truncate}
  shout: {system: shout}
