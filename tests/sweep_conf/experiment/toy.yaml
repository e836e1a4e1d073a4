title: A toy
models:
  small: {recipe: toy, settings: {size: 7}}
tables:
  sample: {task: sample, metrics: [sari, iou]}
rows:
  shuffle: {system: shuffle, selections: [top], trained: {model: small}}
  copy: {system: copy}
