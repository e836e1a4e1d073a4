"""Finding, hashing and loading pretrained models, and the engines that run them."""
