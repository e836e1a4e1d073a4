"""Systems turn sources into ranked candidates."""

from bench.systems.base import Candidate, Generation, System, example_rng
from bench.systems.controls import Copy, Reference
from bench.systems.reflective import ReflectiveDecoding

__all__ = [
    "Candidate",
    "Copy",
    "Generation",
    "Reference",
    "ReflectiveDecoding",
    "System",
    "example_rng",
]
