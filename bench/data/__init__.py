"""Tasks yield examples: an id, a source and its references."""

from bench.data.base import Example, Task
from bench.data.quora import Quora
from bench.data.sample import Sample

__all__ = ["Example", "Quora", "Sample", "Task"]
