# Reflective Decoding, changed to keep the meaning.
# docs/rd-plus.md describes each setting.
# It ranks by log p(y) + 0.5 log p(source | y) + 2 a token. Its checks only reject, so every word
# comes from the models. It knows a name by its capital or its rarity, and counts negations without
# understanding them. In a run, it rewords several sentences as one, and may lose one.
_target_: bench.systems.ReflectivePlus
name: rd_plus
