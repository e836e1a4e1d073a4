# R-VQVAE: an auto-encoder with a partly discrete bottleneck, trained on unpaired sentences.
_target_: bench.systems.RVQVAE
model: null  # The folder that `python -m bench train recipe=rvqvae` prints.
temperature: 0.8  # Higher gives more novelty. 0 is greedy.
allow_seen: false  # Score it even on sources that it was trained on.
