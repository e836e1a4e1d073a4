"""The baselines of the Reflective Decoding paper, and a prompted model."""
