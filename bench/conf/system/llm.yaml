# A language model that is shown a few paraphrases, here or on a server.
# docs/llm.md describes each setting.
_target_: bench.systems.LLM
model: HuggingFaceTB/SmolLM2-360M-Instruct
instruction: Reword each text, so that it means exactly the same in other words. Keep every detail.
prompt: "Original: {source}\nReworded:"
examples: null
match_mood: true
chat: false
samples: 16
temperature: 0.7
top_p: 0.95
max_tokens: null
boldness: 0.5
lang: en
base_url: null
api_key_env: null
concurrency: 8
timeout: 120.0
retries: 5
extra: {}
