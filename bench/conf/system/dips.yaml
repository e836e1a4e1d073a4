# DiPS: one of a faithful and diverse set, picked from the beam of a tuned encoder-decoder.
_target_: bench.systems.DiPS
model: null  # The folder that `python -m bench train recipe=seq2seq` prints, or a hub name.
prompt: null  # By default, the one that our recipe trained it with; else "{source}".
beam: 50
picks: 10  # k
fidelity: 0.5  # λ: the weight of faithfulness against diversity.
every_step: false  # Pick among the prefixes at each step, as the paper does and its code does not.
lang: en
allow_seen: false  # Score it even on sources that our recipe trained it on.
