"""BLEU from sacreBLEU, and the scores that are made of it."""

import copy
from collections.abc import Sequence
from functools import cache

import sacrebleu

from bench.core.errors import require_bool, require_choice, require_int, require_number
from bench.data import Example
from bench.metrics.base import Floats, Metric

_TOKENIZERS = ("13a", "intl", "char", "none", "zh")
_SMOOTHING = ("exp", "floor", "none")
_LEVELS = ("corpus", "sentence")


class BLEU(Metric):
    """sacreBLEU's defaults: 4-grams, case kept, the 13a tokenizer, exponential smoothing.

    `level="sentence"` is the mean of sentence scores. `smooth="floor"` puts 0.1 for a count of 0.
    """

    name = "bleu"
    higher_is_better = True
    word_level = True
    _effective_order = False

    def __init__(
        self,
        max_order: int = 4,
        lowercase: bool = False,
        tokenize: str = "13a",
        smooth: str = "exp",
        level: str = "corpus",
    ) -> None:
        self._order = require_int("max_order", max_order, 1)
        self._smooth = require_choice("BLEU smoothing", smooth, _SMOOTHING)
        self._level = require_choice("BLEU level", level, _LEVELS)
        self._sentence = sacrebleu.BLEU(
            require_bool("lowercase", lowercase),
            tokenize=require_choice("BLEU tokenizer", tokenize, _TOKENIZERS),
            smooth_method=smooth,
            max_ngram_order=max_order,
            effective_order=True,  # It does not change the counts that the corpus score pools.
        )

    def describe(self) -> dict[str, object]:
        effective_order = self._effective_order or self._level == "sentence"
        return {"level": self._level, "smooth": self._smooth, "effective_order": effective_order}

    def versions(self) -> dict[str, str]:
        return {"sacrebleu": sacrebleu.__version__}

    def statistics(self, outputs: Sequence[str], examples: Sequence[Example]) -> list[list[float]]:
        pairs = zip(outputs, examples, strict=True)
        return [self._row(output, self._references(example)) for output, example in pairs]

    def aggregate(self, totals: Floats, count: int) -> float:
        if self._level == "sentence":
            return round(float(totals[0] / count), 10)
        output_length, reference_length, *ngrams = (round(total) for total in totals)
        bleu = sacrebleu.BLEU.compute_bleu(
            correct=ngrams[: self._order],
            total=ngrams[self._order :],
            sys_len=output_length,
            ref_len=reference_length,
            smooth_method=self._smooth,
            effective_order=self._effective_order,
            max_ngram_order=self._order,
        )
        return round(float(bleu.score), 10)  # exp(log(100)) is not quite 100.

    def aggregate_one(self, statistics: Floats) -> float:
        """Sentence BLEU: without effective order, any output of three words would score 0."""
        sentence = copy.copy(self)
        sentence._effective_order = True
        return sentence.aggregate(statistics, 1)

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

    def __init__(self, lowercase: bool = True, tokenize: str = "13a") -> None:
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
        alpha: float = 0.8,
        max_order: int = 4,
        lowercase: bool = False,
        tokenize: str = "13a",
        smooth: str = "exp",
        level: str = "corpus",
    ) -> None:
        super().__init__(max_order, lowercase, tokenize, smooth, level)
        self._alpha = require_number("alpha", alpha, 0, 1)

    def statistics(self, outputs: Sequence[str], examples: Sequence[Example]) -> list[list[float]]:
        pairs = zip(outputs, examples, strict=True)
        return [self._row(o, e.references) + self._row(o, [e.source]) for o, e in pairs]

    def aggregate(self, totals: Floats, count: int) -> float:
        bleu, (to_references, to_source) = super().aggregate, totals.reshape(2, -1)
        return self._alpha * bleu(to_references, count) - (1 - self._alpha) * bleu(to_source, count)


def sentence_bleu(output: str, references: Sequence[str], lowercase: bool = False) -> float:
    """sacreBLEU's `sentence_bleu`, without building its scorer each time."""
    return round(float(_sentence_scorer(lowercase).sentence_score(output, references).score), 10)


@cache
def _sentence_scorer(lowercase: bool) -> sacrebleu.BLEU:
    return sacrebleu.BLEU(lowercase, effective_order=True)
