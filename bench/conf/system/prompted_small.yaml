defaults:
  - prompted
  - _self_

model: HuggingFaceTB/SmolLM2-135M-Instruct
