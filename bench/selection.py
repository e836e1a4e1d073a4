"""Picking one output from ranked candidates: the top one, or the best that is novel enough."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import sacrebleu

from bench.data import Example
from bench.errors import BenchError
from bench.metrics import Metric, Novelty
from bench.metrics.base import Conditions
from bench.metrics.formatting import normalize

TOP, NORMALIZED = "top", "+normalize"
THRESHOLDS = [twentieths / 20 for twentieths in range(20, -1, -1)]  # τ: 1.00, 0.95, ..., 0


@dataclass(frozen=True)
class Selection:
    name: str  # "top", or the corpus novelty to reach.
    choices: list[int | None]  # A candidate's rank for each example; None where it failed.
    tau: float | None = None
    reached: bool = True
    fallbacks: tuple[int, ...] = ()  # Examples with nothing under τ, given their most novel.
    normalized: bool = False

    @property
    def key(self) -> str:
        """In a run folder. `normalize` can change the choices, so it gets a row of its own."""
        return self.name + NORMALIZED * self.normalized

    def outputs(self, candidates: Sequence[Sequence[str]]) -> list[str]:
        pairs = zip(candidates, self.choices, strict=True)
        return ["" if choice is None else texts[choice] for texts, choice in pairs]


def selection_names(selections: Sequence[str | int]) -> list[str]:
    names = list(dict.fromkeys(map(str, selections)))
    valid = {TOP, *map(str, range(101))}
    if not names or not valid.issuperset(names):
        raise BenchError(f"selections takes 'top' and novelties from 0 to 100; got {names}.")
    return names


def select(
    names: Sequence[str],
    candidates: Sequence[Sequence[str]],
    examples: Sequence[Example],
    conditions: Conditions = Metric.conditions,
) -> list[Selection]:
    """For a number N, the largest τ at which corpus novelty reaches N. References play no part."""
    novelty = Novelty().under(conditions.lang, conditions.normalize)

    def words(text: str) -> str:
        return normalize(text, conditions.lang) if conditions.normalize else text

    @cache
    def overlaps(index: int) -> list[float]:
        source = words(examples[index].source)
        return [source_overlap(words(text), source) for text in candidates[index]]

    def under(name: str, tau: float, reached: bool = True) -> Selection:
        rows = [overlaps(index) for index in range(len(examples))]
        choices = [_best_under(row, tau) if row else None for row in rows]
        fallbacks = tuple(index for index, row in enumerate(rows) if row and min(row) >= tau)
        return Selection(name, choices, tau, reached, fallbacks, conditions.normalize)

    @cache
    def novelty_at(tau: float) -> float:
        return novelty.score(under("", tau).outputs(candidates), examples)

    def one(name: str) -> Selection:
        if name == TOP:
            return Selection(name, [0 if texts else None for texts in candidates])
        tau = next((tau for tau in THRESHOLDS if novelty_at(tau) >= int(name)), None)
        return under(name, THRESHOLDS[-1], reached=False) if tau is None else under(name, tau)

    return [one(name) for name in names]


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
    return bleu, lambda text: " ".join(tokenizer.tokenize(text))
