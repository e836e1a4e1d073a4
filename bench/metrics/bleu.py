"""Corpus BLEU from sacreBLEU, and the two forms that the Reflective Decoding paper reports."""

from collections.abc import Sequence

import sacrebleu

from bench.data import Example
from bench.errors import BenchError, require_int, unknown_name
from bench.metrics.base import Floats, Metric

_TOKENIZERS = ("13a", "intl", "char", "none", "zh")


class BLEU(Metric):
    """sacreBLEU's defaults: 4-grams, case kept, the 13a tokenizer, exponential smoothing."""

    name = "bleu"
    _effective_order = False

    def __init__(self, max_order: int = 4, lowercase: bool = False, tokenize: str = "13a") -> None:
        if tokenize not in _TOKENIZERS:
            raise unknown_name("BLEU tokenizer", tokenize, _TOKENIZERS)
        if not isinstance(lowercase, bool):
            raise BenchError(f"lowercase must be true or false; got {lowercase!r}.")
        self._order = require_int("max_order", max_order, 1)
        # Only its n-gram counts are used, and effective order does not change those.
        self._counter = sacrebleu.BLEU(
            lowercase, tokenize=tokenize, max_ngram_order=max_order, effective_order=True
        )

    def describe(self) -> dict[str, object]:
        return {"level": "corpus", "smooth": "exp", "effective_order": self._effective_order}

    def versions(self) -> dict[str, str]:
        return {"sacrebleu": sacrebleu.__version__}

    def statistics(self, outputs: Sequence[str], examples: Sequence[Example]) -> list[list[int]]:
        """Output length, reference length, then matches and totals for each order."""
        rows = []
        for output, example in zip(outputs, examples, strict=True):
            counts = self._counter.sentence_score(output, self._references(example))
            rows.append([counts.sys_len, counts.ref_len, *counts.counts, *counts.totals])
        return rows

    def aggregate(self, totals: Floats, count: int) -> float:
        output_length, reference_length, *ngrams = (round(total) for total in totals)
        bleu = sacrebleu.BLEU.compute_bleu(
            correct=ngrams[: self._order],
            total=ngrams[self._order :],
            sys_len=output_length,
            ref_len=reference_length,
            smooth_method="exp",
            effective_order=self._effective_order,
            max_ngram_order=self._order,
        )
        return round(float(bleu.score), 10)  # exp(log(100)) is not quite 100.

    def _references(self, example: Example) -> Sequence[str]:
        return example.references


class BLEU2(BLEU):
    """Lower-cased BLEU up to bigrams, which fits the "BLEU" columns of the paper's tables."""

    name = "bleu2"

    def __init__(self, lowercase: bool = True, tokenize: str = "13a") -> None:
        super().__init__(2, lowercase, tokenize)

    def describe(self) -> dict[str, object]:
        return super().describe() | {"max_order": 2}


class Novelty(BLEU2):
    """Equation 8: 100 - BLEU-2 against the source. With effective order, any copy gets 0."""

    name = "novelty"
    needs_references = False
    _effective_order = True

    def aggregate(self, totals: Floats, count: int) -> float:
        return 100 - super().aggregate(totals, count)

    def _references(self, example: Example) -> Sequence[str]:
        return [example.source]
