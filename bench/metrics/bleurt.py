"""BLEURT (Sellam et al., 2020), from a checkpoint that was converted to PyTorch."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from bench.data import Example
from bench.metrics.base import CUT, Floats, Metric

if TYPE_CHECKING:
    from bench.metrics.bleurt_model import BleurtModel


class BLEURT(Metric):
    """100 times the mean rating against the best reference. Checkpoints do not compare."""

    name = "bleurt"
    higher_is_better = True
    costly = True

    def __init__(self, checkpoint: str = "lucadiliello/BLEURT-20") -> None:
        self._checkpoint = str(checkpoint)

    def pretrained_models(self) -> Sequence[str]:
        return [self._checkpoint]

    def describe(self) -> dict[str, object]:
        from bench.metrics.pretrained import weights_hash

        return {"level": "sentence mean", "weights": weights_hash(self._checkpoint)}

    def check(self, examples: Sequence[Example]) -> None:
        super().check(examples)
        self._model().require_language(self.conditions.lang)

    def statistics(self, outputs: Sequence[str], examples: Sequence[Example]) -> list[list[float]]:
        """The score, and whether any of the example's pairs was cut."""
        pairs = [[(r, o) for r in e.references] for o, e in zip(outputs, examples, strict=True)]
        rated = self._model().rate([pair for each in pairs for pair in each])
        return [
            [100 * max(rated[p].rating for p in each), any(rated[p].cut for p in each)]
            for each in pairs
        ]

    def remarks(self, totals: Floats) -> dict[str, int]:
        return {CUT: round(totals[1])}

    def _model(self) -> BleurtModel:
        from bench.metrics.bleurt_model import load_bleurt
        from bench.metrics.pretrained import exact_hardware

        return load_bleurt(self._checkpoint, exact_hardware(self.conditions.device))
