"""Systems turn sources into ranked candidates."""

from bench.systems.base import Candidate, Generation, System, example_rng
from bench.systems.controls import Copy, Reference, Telegraph, Truncate, Unrelated
from bench.systems.outputs import Outputs
from bench.systems.paravmf import CheckedRewording, Pivot, ZeroShot
from bench.systems.reflective import ReflectiveDecoding

__all__ = [
    "Candidate",
    "CheckedRewording",
    "Copy",
    "Generation",
    "Outputs",
    "Pivot",
    "Reference",
    "ReflectiveDecoding",
    "System",
    "Telegraph",
    "Truncate",
    "Unrelated",
    "ZeroShot",
    "example_rng",
]
