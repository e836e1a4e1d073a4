"""Finding a metric by the name that tables give it."""

from collections.abc import Collection, Iterator
from typing import Any

from bench.core.errors import unknown_name
from bench.metrics.base import SOURCE_SUFFIX, Metric

STANDARD = "standard"
_OF_CHANGE = ("iou", "wer", "pted", "novelty")


def standard_metrics(has_references: bool) -> list[str]:
    """The two papers' seven, `novelty` and `quality`. Without references there is no SARI."""
    compared = ("bleu", "meteor", "bertscore")
    if has_references:
        return ["quality", "sari", *compared, *_OF_CHANGE]
    return ["quality", *(name + SOURCE_SUFFIX for name in compared), *_OF_CHANGE]


def by_name(name: str, **settings: Any) -> Metric:
    """One of the suite's metrics: `by_name("bleu_source", lowercase=True)`."""
    ours = (kind for kind in metric_classes() if kind.__module__.startswith("bench."))
    kinds = {kind.name: kind for kind in ours if kind.name}
    base = base_name(name, kinds)
    metric = kinds[base](**settings)
    return metric if base == name else metric.against_source()


def base_name(name: str, known: Collection[str]) -> str:
    """`name`, or the metric that it is the `_source` form of."""
    for base in (name, name.removesuffix(SOURCE_SUFFIX)):
        if base in known:
            return base
    raise unknown_name("metric", name, known)


def metric_of(column: str) -> str:
    """A column is a metric's name and, after an `@`, the settings that were changed."""
    return column.partition("@")[0]


def metric_classes(parent: type[Metric] = Metric) -> Iterator[type[Metric]]:
    """Every kind of metric that has been imported, the user's too."""
    for kind in parent.__subclasses__():
        yield kind
        yield from metric_classes(kind)
