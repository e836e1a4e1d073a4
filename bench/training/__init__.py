"""Recipes for `python -m bench train`. Importing this package imports torch."""

from bench.training.backward_lm import BackwardLMRecipe

__all__ = ["BackwardLMRecipe"]
