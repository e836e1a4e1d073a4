"""paraphrase-bench: generate paraphrases, and compare the systems that make them."""

from bench.errors import BenchError, ExampleError
from bench.paraphraser import Paraphraser
from bench.runs import RunResult, run
from bench.version import __version__

__all__ = ["BenchError", "ExampleError", "Paraphraser", "RunResult", "__version__", "run"]
