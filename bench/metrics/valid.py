"""`valid`: the share of outputs that are new in wording and, to an NLI model, equal in meaning."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from bench.data import Example
from bench.data.text import wording
from bench.metrics.base import CUT, Floats, Metric
from bench.metrics.bleu import sentence_bleu
from bench.metrics.formatting import normalize

if TYPE_CHECKING:
    from bench.metrics.entailment import EntailmentModel

_MOST_BLEU = 70


class Valid(Metric):
    """A model-labelled stand-in for human judgement. No system may use its model."""

    name = "valid"
    higher_is_better = True
    needs_references = False
    languages = ("en",)
    word_level = True  # Its test of wording is; the model reads the texts as they are.
    costly = True
    _normalizes_itself = True

    def __init__(self, model: str = "facebook/bart-large-mnli") -> None:
        self._name = str(model)

    def pretrained_models(self) -> Sequence[str]:
        return [self._name]

    def describe(self) -> dict[str, object]:
        from bench.metrics.pretrained import weights_hash

        return {"judge": f"{self._name}#{weights_hash(self._name)}", "bleu_under": _MOST_BLEU}

    def check(self, examples: Sequence[Example]) -> None:
        super().check(examples)
        self._model()

    def statistics(self, outputs: Sequence[str], examples: Sequence[Example]) -> list[list[float]]:
        """100 or 0, and whether the pair was cut."""
        pairs = [(e.source, output) for output, e in zip(outputs, examples, strict=True)]
        new = [(s, o) for s, o in pairs if is_new_wording(self._words(o), self._words(s))]
        forth = self._model().judge(new)
        back = self._model().judge([(o, s) for s, o in new if forth[s, o].entails])
        return [
            [100 * ((o, s) in back and back[o, s].entails), (s, o) in forth and forth[s, o].cut]
            for s, o in pairs
        ]

    def remarks(self, totals: Floats) -> dict[str, int]:
        return {CUT: round(totals[1])}

    def _model(self) -> EntailmentModel:
        from bench.metrics.entailment import load_entailment_model
        from bench.metrics.pretrained import exact_hardware

        return load_entailment_model(self._name, exact_hardware(self.conditions.device))


def is_new_wording(output: str, source: str) -> bool:
    ours, theirs = ({wording(w) for w in normalize(t).split()} - {""} for t in (output, source))
    is_changed = bool(ours - theirs and theirs - ours)
    return is_changed and sentence_bleu(output, [source], lowercase=True) < _MOST_BLEU
