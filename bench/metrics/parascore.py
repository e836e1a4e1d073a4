"""ParaScore (Shen et al., 2022), with the settings of its authors' toolkit."""

from collections.abc import Sequence

from rapidfuzz.distance import Levenshtein

from bench.core.errors import require_number
from bench.data import Example
from bench.metrics.bertscore import BERTScore

_ENOUGH_CHANGE = 0.35  # Their γ.


class ParaScore(BERTScore):
    """max(F(source), F(reference)) + weight · DS. `parascore_source` is their ParaScore.Free."""

    name = "parascore"
    languages = ("en",)

    def __init__(
        self, model: str = "google-bert/bert-base-uncased", layer: int = 9, weight: float = 0.05
    ) -> None:
        super().__init__(model, layer)
        self._weight = require_number("weight", weight, 0, 1)
        self.worst_score = -100 * self._weight

    def statistics(self, outputs: Sequence[str], examples: Sequence[Example]) -> list[list[float]]:
        rows = super().statistics(outputs, examples)
        for row, output, example in zip(rows, outputs, examples, strict=True):
            row[0] += 100 * self._weight * _divergence(output, example.source)
        return rows

    def _references(self, example: Example) -> Sequence[str]:
        return [example.source, *example.references]


def _divergence(output: str, source: str) -> float:
    """DS: -1 for a copy, rising to γ as the share of changed characters reaches γ."""
    changed = min(Levenshtein.normalized_distance(output, source), _ENOUGH_CHANGE)
    return changed * (_ENOUGH_CHANGE + 1) / _ENOUGH_CHANGE - 1
