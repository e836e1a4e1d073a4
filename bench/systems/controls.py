"""Controls: what the metrics give to a system that does nothing, and to a person."""

from collections.abc import Sequence

from bench.data import Example
from bench.systems.base import Candidate, Generation, System


class Copy(System):
    """The source, unchanged."""

    name = "copy"

    def generate(self, examples: Sequence[Example], seed: int) -> list[Generation]:
        return [Generation([Candidate(example.source)]) for example in examples]


class Reference(System):
    """The first reference."""

    name = "reference"
    sees_references = True

    def generate(self, examples: Sequence[Example], seed: int) -> list[Generation]:
        return [Generation([Candidate(example.references[0])]) for example in examples]
