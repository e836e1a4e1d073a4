"""The outputs of UPSA, which paraphrases by simulated annealing."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from bench.core.errors import BenchError
from bench.core.validation import Location
from bench.data import Example, QuoraUPSA, Split
from bench.data.base import PARAPHRASING, default_data_dir
from bench.systems.base import Candidate, Generation, System


class UPSA(System):
    """Those that Liu et al. (2020) published, for `quora_upsa`."""

    name = "upsa"
    needs_task = True
    kinds = (PARAPHRASING,)
    supervision = "unsupervised"

    def __init__(self, data_dir: Location | None = None, url: str | None = None) -> None:
        self._data_dir = Path(data_dir or default_data_dir()).expanduser()
        self._task = QuoraUPSA(url)

    def describe_model(self) -> str:
        return "its authors' published outputs"

    def fetch(self) -> None:
        _ = self._outputs

    def see_split(self, split: Split) -> None:
        if not all((example.id, example.source) in self._outputs for example in split.examples):
            raise BenchError(f"{self.name} has outputs for quora_upsa, not for {split.name}.")

    def fingerprint(self) -> dict[str, Any]:
        return {}  # The file is held to its hash.

    def generate(self, examples: Sequence[Example], seed: int) -> list[Generation]:
        return [Generation([Candidate(self._outputs[e.id, e.source])]) for e in examples]

    @cached_property
    def _outputs(self) -> dict[tuple[str, str], str]:
        """By id too, since a source can come twice."""
        examples = self._task.read("test", self._data_dir)
        pairs = zip(examples, self._task.outputs(self._data_dir), strict=True)
        return {(example.id, example.source): output for example, output in pairs}
