# PG-IL: a pointer-generator, trained on paraphrases and then by imitation.
_target_: bench.systems.PGIL
name: pg_il
model: null  # The folder that `python -m bench train recipe=pg_il` prints.
imitation: true  # False takes the weights from before that stage.
beam: 8
allow_seen: false  # Score it even on sources that it was trained on.
