"""Training PARAvMF and ParaCE from a parallel corpus."""

from bench.training.paravmf.recipe import ParavmfRecipe

__all__ = ["ParavmfRecipe"]
