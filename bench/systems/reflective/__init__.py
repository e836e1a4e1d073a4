"""Reflective Decoding (West et al., 2021). Start reading at `decoder.py`."""

from bench.systems.reflective.plus.system import ReflectivePlus
from bench.systems.reflective.system import ReflectiveDecoding, ReflectiveInfilling

__all__ = ["ReflectiveDecoding", "ReflectiveInfilling", "ReflectivePlus"]
