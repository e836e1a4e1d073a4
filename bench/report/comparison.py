"""Two rows against each other: the paired test, and the PARAvMF paper's diversity protocol."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

from bench.errors import BenchError, require_number
from bench.metrics.bootstrap import Difference, paired_bootstrap
from bench.report.rows import RowPair

log = logging.getLogger(__name__)

THRESHOLDS = (0.85, 0.9, 0.95)
_MEANING = "bertscore_rescaled_source"
_DIVERSITY = ("iou", "wer", "pted")


@dataclass(frozen=True)
class Subset:
    threshold: float
    n: int  # Examples on which both systems reach it.
    differences: dict[str, Difference]  # By column; none if n is 0.


def compare(pair: RowPair, metrics: Sequence[str] | None = None) -> dict[str, Difference]:
    """The paired bootstrap for each of `metrics`, or for each column that both rows have."""
    differences = {}
    for column in pair.columns if metrics is None else _columns(pair, metrics):
        try:
            differences[column] = paired_bootstrap(*pair.statistics(column))
        except BenchError as error:
            if metrics is not None:
                raise
            log.warning("Left out: %s", error)
    if not differences:
        raise BenchError(f"{pair.a.address} and {pair.b.address} have no metric in common.")
    return differences


def diversity(
    pair: RowPair,
    metrics: Sequence[str] | None = None,
    thresholds: Sequence[float] = THRESHOLDS,
    meaning: str = _MEANING,
) -> list[Subset]:
    """The paper's Table 2. Nonsense is diverse too, so only outputs that keep the meaning count."""
    gate, *columns = _columns(pair, [meaning, *(metrics or _DIVERSITY)])
    if others := [column for column in columns if _name(column) == _name(gate)]:
        raise BenchError(f"Both {gate} and {others[0]} are stored. Name one with meaning=.")
    _, ours, theirs = pair.statistics(gate)
    stored, subsets = {column: pair.statistics(column) for column in columns}, []
    for threshold in thresholds:
        least = 100 * require_number("A threshold", threshold, 0, 1) - 1e-3  # Rounding in float32.
        kept = (ours[:, 0] >= least) & (theirs[:, 0] >= least)
        differences = {
            column: paired_bootstrap(metric, a[kept], b[kept])
            for column, (metric, a, b) in stored.items()
            if kept.any()
        }
        subsets.append(Subset(threshold, int(kept.sum()), differences))
    return subsets


def _columns(pair: RowPair, names: Sequence[str]) -> list[str]:
    """A column by its full name, or failing that, all the tagged columns of a metric."""
    found = [
        [name] if name in pair.columns else [c for c in pair.columns if _name(c) == name]
        for name in names
    ]
    if not all(found):
        raise BenchError(
            f"{pair.a.address} (n={pair.a.n}) and {pair.b.address} (n={pair.b.n}) are not both "
            f"scored on {names[found.index([])]}. Run both with metrics=[{','.join(names)}]."
        )
    return [column for columns in found for column in columns]


def _name(column: str) -> str:
    return column.partition("@")[0]
