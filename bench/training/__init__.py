"""Recipes for `python -m bench train`. Importing this package imports torch."""

from bench.training.backward_lm import BackwardLMRecipe
from bench.training.comet import CometRecipe
from bench.training.fine_tuning import FineTuningRecipe
from bench.training.judge.recipe import JudgeRecipe
from bench.training.paravmf import ParavmfRecipe
from bench.training.parser import ParserRecipe
from bench.training.pg_il import PGILRecipe
from bench.training.rvqvae import RVQVAERecipe

__all__ = [
    "BackwardLMRecipe",
    "CometRecipe",
    "FineTuningRecipe",
    "JudgeRecipe",
    "PGILRecipe",
    "ParavmfRecipe",
    "ParserRecipe",
    "RVQVAERecipe",
]
