"""What every system offers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any

import numpy as np

from bench.core.component import Component
from bench.core.hardware import Hardware
from bench.core.storage import hash_json
from bench.core.text import tidy
from bench.core.validation import between
from bench.data import Example, Split
from bench.data.base import Doubt

WIDEST_BEAM = 64
Beam = Annotated[int, between(1, WIDEST_BEAM)]


@dataclass(frozen=True)
class Candidate:
    text: str
    score: float | None = None  # Higher is better. It compares within one source only.


@dataclass(frozen=True)
class Generation:
    """A system's answer for one source."""

    candidates: Sequence[Candidate]  # Best first.
    details: dict[str, Any] = field(default_factory=dict)  # JSON values, stored as they are.


class SystemDescription(Component):
    """What a system says of itself. All of it has a default."""

    settings_prefix = "system."

    #: Whether there are several candidates for the selections to choose from.
    ranked = False
    #: Whether `load` gets a device and a precision, and the precision is part of the run's hash.
    uses_torch = False
    #: Whether it has `precision=int8`. If not, it gets float32 in its place, with a warning.
    has_int8 = False
    #: Whether its outputs have been found as sound in int8, so that `precision=auto` takes that.
    prefers_int8 = False
    #: `generate` gets fixed blocks of this many consecutive examples, whatever is already stored,
    #: because in bfloat16 an example's batch changes its outputs.
    block_size = 1
    #: So many calls of `generate` run at once, on threads: for a system that waits on a server.
    concurrency = 1
    #: Whether it is meant to be read through the critic. Runs then add the selection `checked`.
    needs_critic = False
    #: For a system that does not rank, and whose last candidate is the source. Its answer is then
    #: the first that the critic finds this sound, or else that copy. Raise `revision` with it.
    least_soundness: float | None = None
    #: Only for controls. Any other system gets examples without their references.
    sees_references = False
    #: Whether it works only in a run, because it depends on `see_split`.
    needs_task = False
    #: The kinds of task that it is for; None for any. A sweep skips the others.
    kinds: Sequence[str] | None = None
    #: Whether it is there to show what the metrics pay for. It competes with no system.
    is_control = False
    #: For the label of its rows: unsupervised, bilingual (translations) or supervised.
    supervision = ""

    def languages(self) -> Sequence[str] | None:
        """Those that it knows; None for any. A sweep skips tasks in the others."""
        return None

    def describe_model(self) -> str:
        """Its size and training data, for the label of its rows."""
        return ""

    def doubts(self) -> Sequence[Doubt]:
        """About the split that it has seen. They stay with its rows."""
        return ()

    def remark(self, details: dict[str, Any]) -> str | None:
        """What a reader should know of a generation with these details. A row counts them."""
        return None

    def is_passing_fault(self, details: dict[str, Any]) -> bool:
        """Whether an example that got these details, and no candidates, may fare better later."""
        return False

    def usage(self, details: dict[str, Any]) -> dict[str, int]:
        """What a generation with these details used up, such as tokens. A row adds it up."""
        return {}


class System(SystemDescription, ABC):
    """Keep `__init__` cheap and read models in `load`, which a finished run never calls."""

    def fetch(self) -> None:
        """Download all that `load` needs, for a machine with no network."""

    def see_split(self, split: Split) -> None:
        """A run calls this first. Raise `BenchError` if the task does not suit the system."""

    def fingerprint(self) -> dict[str, Any]:
        """All that changes the outputs. Override it to replace paths by hashes of content."""
        return self.settings

    def load(self, hardware: Hardware | None) -> None:
        """Called before the first `generate`; `hardware` is None unless `uses_torch`."""

    def halve_batches(self) -> bool:
        """Called when a GPU has no memory for one example. False if there is nothing to halve."""
        return False

    @abstractmethod
    def generate(self, examples: Sequence[Example], seed: int) -> list[Generation]:
        """One generation for each example. Raise `ExampleError` for a source it cannot handle."""


def example_rng(seed: int, example: Example) -> np.random.Generator:
    """A random stream that depends on the seed and the source, not on what ran before."""
    return np.random.default_rng(int(hash_json([seed, tidy(example.source)]), 16))
