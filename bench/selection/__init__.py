"""Picking one output from ranked candidates: the top one, or the best that is novel enough."""

from collections.abc import Sequence

from bench.core.errors import BenchError
from bench.data import Example
from bench.metrics.base import Conditions, Metric
from bench.selection.base import NORMALIZED, TOP, Selection
from bench.selection.novelty import NoveltyChooser, source_overlap

__all__ = ["NORMALIZED", "TOP", "Selection", "select", "selection_names", "source_overlap"]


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
    """References play no part."""
    top = Selection(TOP, [0 if texts else None for texts in candidates])
    by_novelty = NoveltyChooser(candidates, examples, conditions)
    return [top if name == TOP else by_novelty.reaching(name) for name in names]
