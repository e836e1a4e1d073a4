# An encoder-decoder that was fine-tuned on paraphrases.
_target_: bench.systems.Seq2Seq
model: null  # The folder that `python -m bench train recipe=seq2seq` prints, or a hub name.
prompt: null  # By default, the one that our recipe trained it with; else "{source}".
beam: 4
lang: en
allow_seen: false  # Score it even on sources that our recipe trained it on.
