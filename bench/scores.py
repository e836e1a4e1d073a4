"""Scores for lists of texts, with no task, system or run folder."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import asdict, dataclass, field
from typing import Any

from bench.checks import dismissed_kinds, refuse_if_sure, report_doubts
from bench.checks.failures import failed_outputs
from bench.core.errors import BenchError, require_language
from bench.data import Example
from bench.data.anlg import as_observations
from bench.data.base import (
    INFILLING,
    PARAPHRASING,
    Split,
    led_by_quality,
    metrics_for,
    require_kind,
)
from bench.data.cleaning import clean
from bench.data.fit import SourceIndex
from bench.files.records import as_text
from bench.files.replies import Reply
from bench.metrics import Metric
from bench.metrics.names import resolve_metrics
from bench.runs.admission import Author
from bench.runs.scoring import Score, Scorer, measure_each, summarise
from bench.runs.spec import Options


@dataclass(frozen=True)
class DetailedScore(Score):
    per_example: list[float] = field(default_factory=list)  # Each output's score on its own.
    reasons: list[str] = field(default_factory=list)  # Why each scored badly, if the metric says.


class Scores(dict[str, DetailedScore]):
    """By the metric's name."""

    warnings: list[str]  # What the checks doubt. They are logged too.
    notes: list[str]  # What was taken off the outputs, or why some count as failed.


def score(
    outputs: Iterable[str],
    *,
    sources: Iterable[str],
    references: Iterable[str | Iterable[str]] | None = None,
    metrics: Sequence[str | Metric] | None = None,
    lang: str = "en",
    kind: str = PARAPHRASING,
    normalize: bool = True,
    device: str = "auto",
    dismiss: Sequence[str] = (),
) -> Scores:
    """The scores that the command line gives these texts. Models stay loaded between calls.

    The texts come as lists, arrays or pandas columns, with one item for each example. An item of
    `references` is a text, or a list of them.
    """
    _require_one_order(outputs, sources, references)
    given = _items(outputs, "outputs")
    read = _texts(sources, "sources")
    if kind == INFILLING:
        read = [as_observations([text], f"sources[{place}]") for place, text in enumerate(read)]
    examples = _examples(read, references)
    if len(given) != len(examples):
        raise BenchError(f"There are {len(given):,} outputs for {len(examples):,} sources.")
    texts, notes = _cleaned(given, read, kind)
    split = Split(
        "the sources", require_language("lang", lang), examples, len(texts), kind=require_kind(kind)
    )
    chosen = resolve_metrics(
        metrics, lambda: led_by_quality(metrics_for(examples, kind), lang, kind)
    )
    options = Options(normalize=normalize, device=device)
    scorer = Scorer(split.lang, split.kind, chosen, options, needs_critic=False)
    author = Author("these outputs", ranked=False)
    scorer.check(author, examples)
    scores, names = Scores(), [metric.name for metric in scorer.metrics]
    doubts = scorer.admission.find_doubts(author, texts, examples, split)
    doubts += failed_outputs(texts, examples)
    dismissed = dismissed_kinds(dismiss)
    refuse_if_sure(doubts, dismissed, author.name)
    scores.warnings, scores.notes = report_doubts(doubts, dismissed), notes
    for metric, statistics in measure_each(scorer.metrics, lambda by: by.measure(texts, examples)):
        each = list(map(metric.aggregate_one, statistics))
        name = metric.name if names.count(metric.name) == 1 else metric.column
        reasons = list(map(metric.explain, statistics))
        summary = asdict(summarise(metric, statistics))
        scores[name] = DetailedScore(**summary, per_example=each, reasons=reasons)
    return scores


def _cleaned(outputs: list[Any], sources: list[str], kind: str) -> tuple[list[str], list[str]]:
    """As a file's are read, and the notes on that. Reasoning may be longer than any text."""
    others = _texts([None if isinstance(each, str) else each for each in outputs], "outputs")
    pairs = zip(outputs, others, strict=True)
    replies = [[Reply(each if isinstance(each, str) else other)] for each, other in pairs]
    cleaned = clean(replies, sources, kind)
    notes = Counter(each.note for each in cleaned if each.note)
    texts = _texts(["".join(each.texts) for each in cleaned], "outputs")
    return texts, [f"{n} {note}" for note, n in notes.items()]


def _items(values: Any, name: str) -> list[Any]:
    if isinstance(values, str | bytes):
        raise BenchError(f"{name} is one string. Give a list, with an item for each example.")
    if isinstance(values, Mapping | Set) or not isinstance(values, Iterable):
        raise BenchError(f"{name} must be a list or a column; got {type(values).__name__}.")
    if hasattr(values, "to_pylist"):
        return list(values.to_pylist())
    return list(values.to_numpy() if hasattr(values, "to_numpy") else values)  # A frame's rows.


def _texts(values: Any, name: str) -> list[str]:
    texts = []
    for place, value in enumerate(_items(values, name)):
        is_missing = type(value).__name__ == "NAType" or (
            isinstance(value, float) and math.isnan(value)
        )
        texts.append(as_text(None if is_missing else value, f"{name}[{place}]"))
    return texts


def _examples(sources: list[str], references: Any) -> list[Example]:
    if not sources or not all(sources):
        raise BenchError(
            f"sources[{sources.index('')}] is blank." if sources else "There are no sources."
        )
    given = [[]] * len(sources) if references is None else _items(references, "references")
    rows = [
        _texts(
            [each] if isinstance(each, str) or not isinstance(each, Iterable) else each,
            f"references[{place}]",
        )
        for place, each in enumerate(given)
    ]
    if _is_transposed(rows, sources):
        raise BenchError(
            "references has a list for each set of references, as sacreBLEU takes them. Give a "
            "list for each example: list(zip(*references))."
        )
    if len(rows) != len(sources):
        raise BenchError(
            f"There are {len(rows):,} items of references for {len(sources):,} sources."
        )
    pairs = enumerate(zip(sources, rows, strict=True))
    return [Example(str(place), source, tuple(filter(None, row))) for place, (source, row) in pairs]


def _is_transposed(rows: list[list[str]], sources: list[str]) -> bool:
    if not rows or any(len(row) != len(sources) for row in rows):
        return False
    if len(rows) != len(sources):
        return True
    index = SourceIndex(sources)  # The shape cannot tell, so the words must.
    return sum(map(index.total_fit, rows)) > sum(map(index.total_fit, zip(*rows, strict=True)))


def _require_one_order(*columns: Any) -> None:
    """Columns are read by position, so one that was sorted alone would be scored askew."""
    labels = [list(column.index) for column in columns if hasattr(column, "iloc")]
    if any(each != labels[0] and set(each) == set(labels[0]) for each in labels):
        raise BenchError("The columns have the same index in different orders. Sort them alike.")
