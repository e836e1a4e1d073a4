"""ParaScore (Shen et al., 2022), with the settings of its authors' toolkit."""

from collections.abc import Sequence

from rapidfuzz.distance import Levenshtein

from bench.core.validation import Count, Location, Share
from bench.data import Example
from bench.metrics.bertscore import BERTScore

_ENOUGH_CHANGE = 0.35  # Their γ.


class ParaScore(BERTScore):
    """max(F(source), F(reference)) + weight · DS. `parascore_source` is their ParaScore.Free."""

    name = "parascore"
    languages = ("en",)
    _may_round = False

    def __init__(
        self,
        model: Location = "google-bert/bert-base-uncased",
        layer: Count = 9,
        weight: Share = 0.05,
    ) -> None:
        super().__init__(model, layer)
        self._weight, self.worst_score = weight, -100 * weight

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
