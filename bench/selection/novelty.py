"""The Reflective Decoding paper's selection: the best candidate that overlaps less than τ."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache

import sacrebleu

from bench.core.failures import is_failure
from bench.data import Example
from bench.metrics import Novelty
from bench.metrics.base import Conditions
from bench.selection.base import Selection

THRESHOLDS = [twentieths / 20 for twentieths in range(20, -1, -1)]  # τ: 1.00, 0.95, ..., 0


@dataclass
class NoveltyChooser:
    candidates: Sequence[Sequence[str]]
    examples: Sequence[Example]
    conditions: Conditions
    _novelties: dict[float, float] = field(default_factory=dict)  # By τ.

    def reaching(self, name: str) -> Selection:
        """With the largest τ at which the corpus's novelty reaches the number `name`."""
        reached = next((tau for tau in THRESHOLDS if self._novelty(tau) >= int(name)), None)
        return self._under(name, reached or 0.0, reached is not None)

    def _novelty(self, tau: float) -> float:
        if tau not in self._novelties:
            metric = Novelty().under(self.conditions.lang, self.conditions.normalize)
            outputs = self._under("", tau, True).outputs(self.candidates)
            self._novelties[tau] = metric.score(outputs, self.examples)
        return self._novelties[tau]

    def _under(self, name: str, tau: float, reached: bool) -> Selection:
        choices = [_best_under(row, tau) if row else None for row in self._overlaps]
        fallbacks = tuple(i for i, row in enumerate(self._overlaps) if row and min(row) >= tau)
        return Selection(name, choices, tau, reached, fallbacks, self.conditions.normalize)

    @cached_property
    def _overlaps(self) -> list[list[float]]:
        """That of a failed candidate is infinite, so that any other is picked before it."""
        words = cache(self.conditions.words)
        return [
            [
                math.inf
                if is_failure(text, e.source)
                else source_overlap(words(text), words(e.source))
                for text in texts
            ]
            for texts, e in zip(self.candidates, self.examples, strict=True)
        ]


def source_overlap(text: str, source: str) -> float:
    """Unsmoothed sentence BLEU-4 on lower-cased Treebank words, from 0 to 1: what τ bounds."""
    bleu, words = _sentence_bleu()
    return round(float(bleu.sentence_score(words(text), [words(source)]).score) / 100, 9)


def _best_under(overlaps: list[float], tau: float) -> int:
    most_novel = overlaps.index(min(overlaps))
    return next((rank for rank, overlap in enumerate(overlaps) if overlap < tau), most_novel)


@cache
def _sentence_bleu() -> tuple[sacrebleu.BLEU, Callable[[str], str]]:
    from nltk.tokenize import NLTKWordTokenizer

    tokenizer = NLTKWordTokenizer()
    # Without effective order, a copy of three words would score 0 and pass as novel.
    bleu = sacrebleu.BLEU(True, tokenize="none", smooth_method="none", effective_order=True)
    # A source comes up with each of its candidates, so the last two texts are remembered.
    return bleu, lru_cache(maxsize=2)(lambda text: " ".join(tokenizer.tokenize(text)))
