"""Finding the metric that gave a stored score, to aggregate its statistics again."""

import math
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from bench.core.component import subclasses
from bench.core.errors import BenchError
from bench.core.own_code import is_shipped
from bench.data import Example
from bench.metrics import Metric, by_name
from bench.metrics.base import RAW_SETTING, SOURCE_SUFFIX, Floats
from bench.metrics.names import metric_of
from bench.store.identity import class_key, class_path, with_defaults
from bench.store.scores import StoredScore

_PLACES = 2


class Mean(Metric):
    """Stands in for any metric that does not override `aggregate`."""

    def statistics(self, outputs: Sequence[str], examples: Sequence[Example]) -> Floats:
        raise NotImplementedError("It aggregates stored statistics only.")


class Aggregators:
    """For rows that are read together. They have few metrics, and each takes long to build."""

    def __init__(self) -> None:
        self._built: dict[object, Metric] = {}
        self._scored: dict[object, dict[bytes, float | None]] = defaultdict(dict)

    def of(self, column: str, score: StoredScore, lang: str) -> Metric:
        if (key := _key(column, score, lang)) not in self._built:
            self._built[key] = aggregator(column, score).under(lang)
        return self._built[key]

    def per_example(
        self, column: str, score: StoredScore, lang: str, statistics: Floats
    ) -> list[float | None]:
        """Each example's own score, to two places."""
        metric = self.of(column, score, lang)
        kind = type(metric)
        if kind.aggregate is Metric.aggregate and kind.aggregate_one is Metric.aggregate_one:
            return to_two_places(statistics[:, 0])
        # Counts of n-grams are small numbers, so the same ones come again and again.
        known = self._scored[_key(column, score, lang)]
        keys = statistics.view(f"V{statistics[0].nbytes}").ravel().tolist()
        for index, key in enumerate(keys):
            if key not in known:
                known[key] = _rounded(metric.aggregate_one(statistics[index]))
        return [known[key] for key in keys]


def to_two_places(values: Floats) -> list[float | None]:
    """As `round` gives them. NumPy is far faster, but multiplies first, and so can miss a tie."""
    rounded: list[float | None] = values.round(_PLACES).tolist()
    with np.errstate(invalid="ignore"):
        is_clear = (abs(values * 10**_PLACES % 1 - 0.5) > 1e-6) & (abs(values) < 1e6)
    for index in np.flatnonzero(~is_clear).tolist():
        rounded[index] = _rounded(float(values[index]))
    return rounded


def _rounded(value: float) -> float | None:
    return None if math.isnan(value) else round(value, _PLACES)


def _key(column: str, score: StoredScore, lang: str) -> object:
    """All that `aggregator` goes by."""
    stored = score.metric and (score.metric.kind, score.metric.is_mean, repr(score.metric.settings))
    return column, lang, score.variant, score.revision, stored


def aggregator(column: str, score: StoredScore) -> Metric:
    """Statistics of another revision may be laid out otherwise, so they are not explained."""
    is_mean = score.metric and score.metric.is_mean
    if score.metric and is_mean:
        kind = _imported_class(score.metric.kind) or Mean
        if kind.explain is Metric.explain or kind.revision != score.revision:
            return Mean()
    metric = rebuild_metric(column, score)
    # Our revisions keep the layout that `aggregate` reads. Of a user's, that is unknown.
    if (score.metric and is_shipped(type(metric))) or score.is_by(metric):
        return metric
    if is_mean:
        return Mean()
    raise BenchError(f"{column} is of another revision of its code; run its command again.")


def rebuild_metric(column: str, score: StoredScore) -> Metric:
    """Today's form of the metric that gave `score`, before any conditions."""
    if not score.metric:
        name = metric_of(column)
        with suppress(BenchError):
            if column in (name, f"{name}@{RAW_SETTING}"):
                return by_name(name.removesuffix(SOURCE_SUFFIX))
        raise BenchError(f"{column} lacks its settings; run either command again.")
    if not (kind := _imported_class(score.metric.kind)):
        raise BenchError(f"{column} is your own metric: name it in metrics=, with --config-dir.")
    if with_defaults(kind, score.metric.settings) is None:
        raise BenchError(f"{column} has other settings now; run its command again.")
    return kind(**score.metric.settings)


def as_measured(column: str, score: StoredScore, lang: str, device: str = "auto") -> Metric:
    """The metric that gave `score`, ready to measure other outputs in the same way."""
    metric = rebuild_metric(column, score)
    if metric.needs_references and "|against:source" in score.variant:
        metric = metric.against_source()
    metric.name = metric_of(column)
    return metric.under(lang, RAW_SETTING not in column, device)


def _imported_class(path: str) -> type[Metric] | None:
    """A run folder may be someone else's, so no module that it names is imported."""
    return {class_key(class_path(kind)): kind for kind in subclasses(Metric)}.get(class_key(path))
