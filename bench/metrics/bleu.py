"""BLEU from sacreBLEU, and the scores that are made of it."""

import copy
from collections.abc import Sequence
from functools import cache
from typing import Literal

import numpy as np
import sacrebleu

from bench.core.validation import Count, Share
from bench.data import Example
from bench.metrics.base import Floats, Metric

_Tokenizer = Literal["13a", "intl", "char", "none", "zh"]
_Smoothing = Literal["exp", "floor", "none"]
_Level = Literal["corpus", "sentence"]


class BLEU(Metric):
    """sacreBLEU's defaults: 4-grams, case kept, the 13a tokenizer, exponential smoothing.

    `level="sentence"` is the mean of sentence scores. `smooth="floor"` puts 0.1 for a count of 0.
    """

    name = "bleu"
    higher_is_better = True
    word_level = True
    _libraries = ("sacrebleu",)
    _counts_wrong_words = True
    _effective_order = False

    def __init__(
        self,
        max_order: Count = 4,
        lowercase: bool = False,
        tokenize: _Tokenizer = "13a",
        smooth: _Smoothing = "exp",
        level: _Level = "corpus",
    ) -> None:
        self._order, self._smooth, self._level = max_order, smooth, level
        self._sentence = sacrebleu.BLEU(
            lowercase,
            tokenize=tokenize,
            smooth_method=smooth,
            max_ngram_order=max_order,
            effective_order=True,  # It does not change the counts that the corpus score pools.
        )

    def describe(self) -> dict[str, object]:
        effective_order = self._effective_order or self._level == "sentence"
        return {"level": self._level, "smooth": self._smooth, "effective_order": effective_order}

    def statistics(self, outputs: Sequence[str], examples: Sequence[Example]) -> list[list[float]]:
        pairs = zip(outputs, examples, strict=True)
        return [self._row(output, self._references(example)) for output, example in pairs]

    def aggregate(self, totals: Floats, count: int) -> float:
        if self._level == "sentence":
            return round(float(totals[0] / count), 10)
        output_length, reference_length, *ngrams = map(round, totals.tolist())
        correct, total = ngrams[: self._order], ngrams[self._order :]
        bleu = self._pooled(correct, total, reference_length)
        # Failed outputs count as wrong words, or as none if the brevity penalty makes that worse.
        if of_failures := total[0] - output_length:
            as_empty = [each - of_failures for each in total]
            return min(bleu, self._pooled(correct, as_empty, reference_length))
        return bleu

    def at_worst(self, statistics: Floats, example: Example) -> Floats:
        """No length, but the wrong output's count of words at every order: see `aggregate`."""
        if self._level == "sentence" or self.measures_change:
            return statistics
        words, reference_length = statistics[:2]
        return np.array([0, reference_length, *[0] * self._order, *[words] * self._order])

    def aggregate_one(self, statistics: Floats) -> float:
        """Sentence BLEU: without effective order, any output of three words would score 0."""
        sentence = copy.copy(self)
        sentence._effective_order = True
        return sentence.aggregate(statistics, 1)

    def _pooled(self, correct: list[int], total: list[int], reference_length: int) -> float:
        bleu = sacrebleu.BLEU.compute_bleu(
            correct=list(correct),
            total=total,
            sys_len=total[0],
            ref_len=reference_length,
            smooth_method=self._smooth,
            effective_order=self._effective_order,
            max_ngram_order=self._order,
        )
        return round(float(bleu.score), 10)  # exp(log(100)) is not quite 100.

    def _references(self, example: Example) -> Sequence[str]:
        return example.references

    def _row(self, output: str, references: Sequence[str]) -> list[float]:
        """For a corpus: output length, reference length, then matches and totals for each order."""
        bleu = self._sentence.sentence_score(output, references)
        if self._level == "sentence":
            return [bleu.score]
        return [bleu.sys_len, bleu.ref_len, *bleu.counts, *bleu.totals]


class BLEU2(BLEU):
    """Lower-cased BLEU up to bigrams, which fits the Reflective Decoding paper's "BLEU"."""

    name = "bleu2"

    def __init__(self, lowercase: bool = True, tokenize: _Tokenizer = "13a") -> None:
        super().__init__(2, lowercase, tokenize)

    def describe(self) -> dict[str, object]:
        return super().describe() | {"max_order": 2}


class Novelty(BLEU2):
    """Equation 8: 100 - BLEU-2 against the source. With effective order, any copy gets 0."""

    name = "novelty"
    measures_change = True
    needs_references = False
    _effective_order = True

    def aggregate(self, totals: Floats, count: int) -> float:
        return 100 - super().aggregate(totals, count)

    def _references(self, example: Example) -> Sequence[str]:
        return [example.source]


class IBLEU(BLEU):
    """α · BLEU against the references − (1 − α) · BLEU against the source (Sun and Zhou, 2012)."""

    name = "ibleu"
    has_source_form = False

    def __init__(
        self,
        alpha: Share = 0.8,  # Some papers use 0.9.
        max_order: Count = 4,
        lowercase: bool = False,
        tokenize: _Tokenizer = "13a",
        smooth: _Smoothing = "exp",
        level: _Level = "corpus",
    ) -> None:
        super().__init__(max_order, lowercase, tokenize, smooth, level)
        self._alpha = alpha

    def statistics(self, outputs: Sequence[str], examples: Sequence[Example]) -> list[list[float]]:
        pairs = zip(outputs, examples, strict=True)
        return [self._row(o, e.references) + self._row(o, [e.source]) for o, e in pairs]

    def at_worst(self, statistics: Floats, example: Example) -> Floats:
        """As far from the references as can be, and as near to the source."""
        to_references = super().at_worst(statistics.reshape(2, -1)[0], example)
        return np.array([*to_references, *self._row(example.source, [example.source])])

    def aggregate(self, totals: Floats, count: int) -> float:
        bleu, (to_references, to_source) = super().aggregate, totals.reshape(2, -1)
        return self._alpha * bleu(to_references, count) - (1 - self._alpha) * bleu(to_source, count)


def sentence_bleu(output: str, references: Sequence[str], lowercase: bool = False) -> float:
    """sacreBLEU's `sentence_bleu`, without building its scorer each time."""
    return round(float(_sentence_scorer(lowercase).sentence_score(output, references).score), 10)


@cache
def _sentence_scorer(lowercase: bool) -> sacrebleu.BLEU:
    return sacrebleu.BLEU(lowercase, effective_order=True)
