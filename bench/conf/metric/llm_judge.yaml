# Quality, with a model on an OpenAI-compatible server as the judge.
_target_: bench.metrics.LLMJudge
base_url: null
model: null
questions: [reworded, fluency, meaning]
max_tokens: null
api_key_env: null
concurrency: 8
timeout: 120.0
retries: 5
extra: {}
