"""BERTScore (Zhang et al., 2020), its rescaled form, and BERT-iBLEU (Niu et al., 2021).

The `bert-score` package is not used: on `transformers` 5 it loses the space before RoBERTa's first
word, which moves single scores by up to 16 points, and it crashes on an empty text.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Annotated, Literal, get_args

from bench.core.errors import BenchError
from bench.core.hardware import quick_hardware
from bench.core.validation import Count, Location, between
from bench.data import Example
from bench.metrics.bleu import sentence_bleu
from bench.metrics.model_metric import ModelMetric

if TYPE_CHECKING:
    from bench.metrics.token_vectors import TokenVectors

_ROBERTA_LARGE, _ROBERTA_BASE = "FacebookAI/roberta-large", "FacebookAI/roberta-base"
_MULTILINGUAL = "google-bert/bert-base-multilingual-cased"
_Measure = Literal["precision", "recall", "f1"]
# bert-score's tuned layers, and its baselines for each of the measures.
_LAYERS = {_ROBERTA_LARGE: 17, _ROBERTA_BASE: 10, _MULTILINGUAL: 9}
_BASELINES = {
    ("en", _ROBERTA_LARGE, 17): (0.83150584, 0.8314941, 0.83122575),
    ("en", _ROBERTA_BASE, 10): (0.8146725, 0.8146619, 0.814463),
    ("en", _MULTILINGUAL, 9): (0.6320527, 0.6320019, 0.63146895),
    ("fr", _MULTILINGUAL, 9): (0.62573117, 0.62573653, 0.6252499),
}
_FULL_NAMES = {name.partition("/")[2]: name for name in _LAYERS}
_EXAMPLES_AT_ONCE = 2000
# bfloat16 moves a rare score by some tenths. In a mean of this many, that is lost.
_FEWEST_TO_ROUND = 50


class BERTScore(ModelMetric):
    """The mean F1 against the best reference. `idf` weighs tokens by the scored references.

    By default `model` is roberta-large for English, and else multilingual BERT. One that
    `docs/metrics.md` does not list needs its `layer`, and if it is rescaled its `baseline`.
    """

    name = "bertscore"
    _may_round = True  # Not where rounding would be magnified, or its effect was never measured.

    def __init__(
        self,
        model: Location | None = None,
        layer: Count | None = None,
        measure: _Measure = "f1",
        idf: bool = False,
    ) -> None:
        self._named_model = None if model is None else _FULL_NAMES.get(str(model), str(model))
        self._named_layer, self._measure = layer, get_args(_Measure).index(measure)
        self._idf = self.depends_on_sample = idf

    @property
    def _name(self) -> str:  # type: ignore[override]
        default = _ROBERTA_LARGE if self.conditions.lang == "en" else _MULTILINGUAL
        return self._named_model or default

    @property
    def _layer(self) -> int:
        if not (layer := self._named_layer or _LAYERS.get(self._name)):
            raise BenchError(f"Name the layer of '{self._name}' with metric.{self.name}.layer=.")
        return layer

    def describe(self) -> dict[str, object]:
        return {"level": "sentence mean", "encoder": self._tag, "encoder_layer": self._layer}

    def check(self, examples: Sequence[Example]) -> None:
        super().check(examples)
        of_source = self.conditions.against_source or not self.needs_references
        texts = {text for e in examples for text in ([e.source] if of_source else e.references)}
        if self._idf and len(texts) < 2:
            raise BenchError(
                f"{self.name} weighs words by idf, which needs several examples that differ."
            )

    def statistics(self, outputs: Sequence[str], examples: Sequence[Example]) -> list[list[float]]:
        """The score, and whether any of the example's texts was cut."""
        from bench.metrics.token_vectors import match

        references = [self._references(example) for example in examples]
        weigh = self._token_weights([text for texts in references for text in texts])
        # An empty output scores 0 against anything, so its references need not be read.
        groups = [(o, *r) if o else (o, o) for o, r in zip(outputs, references, strict=True)]
        model, rows = self._model(len(groups)), []
        for start in range(0, len(groups), _EXAMPLES_AT_ONCE):
            chunk = groups[start : start + _EXAMPLES_AT_ONCE]
            embedded = model.embed(text for group in chunk for text in group)
            for group in chunk:
                output, *others = texts = [embedded[text] for text in group]
                best = max(match(output, other, weigh)[self._measure] for other in others)
                rows.append([100 * best, any(text.cut for text in texts)])
        return rows

    def _references(self, example: Example) -> Sequence[str]:
        return example.references

    def _model(self, examples: int = 1) -> TokenVectors:
        from bench.metrics.token_vectors import load_token_vectors

        is_usual = (self._name, self._layer) == (_ROBERTA_LARGE, _LAYERS[_ROBERTA_LARGE])
        rounds = self._may_round and is_usual and not self._idf and examples >= _FEWEST_TO_ROUND
        hardware = quick_hardware(self.conditions.device) if rounds else self._hardware
        return load_token_vectors(self._name, self._layer, hardware)

    def _token_weights(self, documents: list[str]) -> Callable[[int], float]:
        encoder = self._model().encoder
        if not self._idf:
            special = encoder.enclose([])
            return lambda token: token not in special
        sequences = map(encoder.enclose, encoder.pieces(documents))
        counts = Counter(token for ids in sequences for token in set(ids))
        return lambda token: math.log((len(documents) + 1) / (counts[token] + 1))


class RescaledBERTScore(BERTScore):
    """(score - b) / (1 - b), where b is what unrelated sentences get. It can be far below 0."""

    name = "bertscore_rescaled"
    _may_round = False

    def __init__(
        self,
        model: Location | None = None,
        layer: Count | None = None,
        measure: _Measure = "f1",
        baseline: Annotated[float, between(0, 0.999)] | None = None,
    ) -> None:
        super().__init__(model, layer, measure)
        self._given = baseline

    @property
    def _baseline(self) -> float:
        if self._given is not None:
            return self._given
        if known := _BASELINES.get((self.conditions.lang, self._name, self._layer)):
            return known[self._measure]
        raise BenchError(
            f"No baseline is known for layer {self._layer} of '{self._name}' in "
            f"'{self.conditions.lang}'. Give one with metric.{self.name}.baseline=."
        )

    def describe(self) -> dict[str, object]:
        return super().describe() | {"rescaled_from": self._baseline}

    def check(self, examples: Sequence[Example]) -> None:
        _ = self._baseline
        super().check(examples)

    def statistics(self, outputs: Sequence[str], examples: Sequence[Example]) -> list[list[float]]:
        rows, baseline = super().statistics(outputs, examples), self._baseline
        return [[(score - 100 * baseline) / (1 - baseline), cut] for score, cut in rows]


class BERTiBLEU(BERTScore):
    """A weighted harmonic mean of idf BERTScore and 1 - sentence BLEU, both against the source."""

    name = "bert_ibleu"
    needs_references = False
    word_level = True  # Its BLEU is; the encoder reads the texts only folded.
    _normalizes_itself = True

    def __init__(
        self,
        model: Location | None = None,
        layer: Count | None = None,
        beta: Annotated[float, between(0.001, 1000)] = 4,
    ) -> None:
        super().__init__(model, layer, idf=True)
        self._beta = beta

    def statistics(self, outputs: Sequence[str], examples: Sequence[Example]) -> list[list[float]]:
        rows, words = super().statistics(outputs, examples), self.conditions.words
        for row, output, example in zip(rows, outputs, examples, strict=True):
            similar = row[0]
            different = 100 - sentence_bleu(words(output), [words(example.source)])
            has_both = similar > 0 and different > 0
            row[0] = (self._beta + 1) / (self._beta / similar + 1 / different) if has_both else 0
        return rows

    def _references(self, example: Example) -> Sequence[str]:
        return [example.source]
