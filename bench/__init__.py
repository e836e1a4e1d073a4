"""paraphrase-bench: generate paraphrases, and compare the systems that make them."""

from bench.errors import BenchError, ExampleError
from bench.infiller import Infiller
from bench.paraphraser import Paraphraser
from bench.reflective_score import ReflectiveScore
from bench.runs import RunResult, run
from bench.version import __version__

__all__ = [
    "BenchError",
    "ExampleError",
    "Infiller",
    "Paraphraser",
    "ReflectiveScore",
    "RunResult",
    "__version__",
    "run",
]
