"""Recipes for `python -m bench train`. Importing this package imports torch."""

from bench.training.backward_lm import BackwardLMRecipe
from bench.training.fine_tuning import FineTuningRecipe
from bench.training.judge.recipe import JudgeRecipe
from bench.training.paravmf import ParavmfRecipe
from bench.training.parser import ParserRecipe

__all__ = ["BackwardLMRecipe", "FineTuningRecipe", "JudgeRecipe", "ParavmfRecipe", "ParserRecipe"]
