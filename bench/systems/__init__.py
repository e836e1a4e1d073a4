"""Systems turn sources into ranked candidates."""

from bench.systems.base import Candidate, Generation, System, example_rng
from bench.systems.baselines.abductive import GRF, FixedGPT2, TunedGPT2
from bench.systems.baselines.cgmh import CGMH
from bench.systems.baselines.comet import Comet
from bench.systems.baselines.dips import DiPS
from bench.systems.baselines.from_scratch import PGIL, RVQVAE
from bench.systems.baselines.llm import LLM
from bench.systems.baselines.text_to_text import Prompted, RoundTrip, Seq2Seq
from bench.systems.baselines.upsa import UPSA
from bench.systems.controls import Copy, Reference, Telegraph, Truncate, Unrelated
from bench.systems.outputs import Outputs
from bench.systems.paravmf import AuthorsOutputs, CheckedRewording, Pivot, ZeroShot
from bench.systems.reflective import ReflectiveDecoding, ReflectiveInfilling, ReflectivePlus
from bench.systems.script import Script
from bench.systems.spoilers import Garble, Inflect, Swap
from bench.systems.tricks import Lookalike, Move, OneWord, Typo

__all__ = [
    "CGMH",
    "GRF",
    "LLM",
    "PGIL",
    "RVQVAE",
    "UPSA",
    "AuthorsOutputs",
    "Candidate",
    "CheckedRewording",
    "Comet",
    "Copy",
    "DiPS",
    "FixedGPT2",
    "Garble",
    "Generation",
    "Inflect",
    "Lookalike",
    "Move",
    "OneWord",
    "Outputs",
    "Pivot",
    "Prompted",
    "Reference",
    "ReflectiveDecoding",
    "ReflectiveInfilling",
    "ReflectivePlus",
    "RoundTrip",
    "Script",
    "Seq2Seq",
    "Swap",
    "System",
    "Telegraph",
    "Truncate",
    "TunedGPT2",
    "Typo",
    "Unrelated",
    "ZeroShot",
    "example_rng",
]
