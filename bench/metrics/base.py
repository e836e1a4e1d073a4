"""What every metric offers."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bench.component import Component
from bench.data import Example
from bench.errors import BenchError

Floats = NDArray[np.float64]


class Metric(Component, ABC):
    """A score is `aggregate` of the summed `statistics`, so it resamples cheaply."""

    needs_references = True

    @abstractmethod
    def statistics(self, outputs: Sequence[str], examples: Sequence[Example]) -> ArrayLike:
        """One number, or one row of numbers, for each output."""

    def aggregate(self, totals: Floats, count: int) -> float:
        """The score of `count` examples whose statistics sum to `totals`. By default, a mean."""
        return float(totals[0] / count)

    def describe(self) -> dict[str, object]:
        """What the signature must say besides the settings: the variant, a model."""
        return {}

    def versions(self) -> dict[str, str]:
        """The libraries that compute it, for the signature."""
        return {}

    @property
    def variant(self) -> str:
        """Scores compare if and only if their variants are equal.

        Defaults are left out, so that a new setting does not part new scores from stored ones.
        """
        return self._spell(self.changed_settings)

    @property
    def signature(self) -> str:
        return self._spell(self.settings | self.versions())

    @property
    def column(self) -> str:
        """The name, with a tag if any setting is not the default."""
        tag = "+".join(f"{k}={v}" for k, v in sorted(self.changed_settings.items()))
        return f"{self.name}@{tag}" if tag else self.name

    def check(self, examples: Sequence[Example]) -> None:
        """Raise if these examples cannot be scored. A run asks before it generates anything."""
        lacking = next((example for example in examples if not example.references), None)
        if self.needs_references and lacking:
            raise BenchError(f"{self.name} needs references, and example {lacking.id} has none.")

    def measure(self, outputs: Sequence[str], examples: Sequence[Example]) -> Floats:
        """`statistics`, checked: [examples, statistics]."""
        if isinstance(outputs, str) or not examples or len(outputs) != len(examples):
            given = "one string" if isinstance(outputs, str) else f"{len(outputs)} outputs"
            raise BenchError(f"{self.name} got {given} for {len(examples)} examples.")
        self.check(examples)
        rows = np.asarray(self.statistics(outputs, examples), dtype=np.float64)
        if rows.shape[:1] != (len(examples),) or not np.isfinite(rows).all():
            raise BenchError(f"{self.name} must give finite statistics, one row for each example.")
        return rows.reshape(len(examples), -1)

    def score(self, outputs: Sequence[str], examples: Sequence[Example]) -> float:
        return self.aggregate(self.measure(outputs, examples).sum(0), len(examples))

    def _spell(self, details: Mapping[str, object]) -> str:
        facts = {**self.describe(), "revision": self.revision, **details}
        return "|".join([type(self).__name__, *(f"{k}:{v}" for k, v in facts.items())])
