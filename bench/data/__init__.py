"""Tasks yield examples: an id, a source and its references."""

from bench.data.base import Example, Split, Task
from bench.data.export import export
from bench.data.file import FileTask
from bench.data.leakage import find_leakage
from bench.data.published import QuoraDiffuSeq, QuoraUPSA
from bench.data.quora import Quora
from bench.data.sample import Sample

__all__ = [
    "Example",
    "FileTask",
    "Quora",
    "QuoraDiffuSeq",
    "QuoraUPSA",
    "Sample",
    "Split",
    "Task",
    "export",
    "find_leakage",
]
