# Translates to German and back, with OPUS-MT.
_target_: bench.systems.RoundTrip
out: Helsinki-NLP/opus-mt-en-de
back: Helsinki-NLP/opus-mt-de-en
out_prompt: "{source}"
back_prompt: "{source}"
beam: 4
lang: en
