"""Two systems' rows, made equal in novelty. No score but novelty has a say in how.

A selection such as `@30` only sets a floor, which a system may overshoot or miss. So each table
gives the pair of rows that are nearest in novelty, and then loses sources until the two are equal.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from numpy.typing import NDArray

from bench.metrics import bootstrap
from bench.metrics.base import Floats, Metric
from bench.metrics.names import metric_of
from bench.report.rows import StoredRow
from bench.report.tables.layout import Cell, Line, Section
from bench.store.scores import OLD
from bench.store.table_plan import TablePlan

NOVELTY, JUDGED = "novelty", ("quality", "meaning")
METRICS = (NOVELTY, *JUDGED)
EQUAL_WITHIN = 2  # Points of novelty.


@dataclass(frozen=True)
class Side:
    """A system's outputs on some sources, of one table or of several."""

    system: str
    name: str  # With its selection, if that is the same in all those tables.
    runs: list[StoredRow]  # One for each table.
    metrics: dict[str, Metric]
    statistics: dict[str, Floats]  # By metric: [sources, statistics].

    @property
    def n(self) -> int:
        return len(self.statistics[NOVELTY])

    def score(self, metric: str) -> float:
        return bootstrap.score(self.metrics[metric], self.statistics[metric])

    def cell(self, metric: str) -> Cell:
        interval = bootstrap.confidence_interval(self.metrics[metric], self.statistics[metric])
        return Cell(self.score(metric), interval)

    def on(self, kept: NDArray[np.bool_]) -> "Side":
        return replace(self, statistics={m: each[kept] for m, each in self.statistics.items()})


@dataclass(frozen=True)
class Match:
    """Of one table, or of a pool of them."""

    name: str
    rows: list[Side]  # Every selection, on all sources.
    whole: list[Side]  # The nearest pair and then the other systems' rows, on all sources.
    kept: NDArray[np.bool_]  # For each source.
    pairs: dict[str, list[Side]]  # By table.

    @property
    def equal(self) -> list[Side]:
        return [side.on(self.kept) for side in self.whole]

    def count_kept(self) -> dict[str, int]:
        """By table."""
        ends = np.cumsum([pair[0].n for pair in self.pairs.values()])
        return dict(zip(self.pairs, map(np.sum, np.split(self.kept, ends[:-1])), strict=True))

    @property
    def is_equal(self) -> bool:
        return is_equal(*self.equal[:2])


def is_equal(a: Side, b: Side) -> bool:
    return a.n > 0 and abs(_gap(a, b)) <= EQUAL_WITHIN


def match_tables(plan: TablePlan, sections: Sequence[Section]) -> list[Match]:
    """A table in which either system has no sound row is left out."""
    columns = [c for section in sections for c in section.columns if not c.endswith(OLD)]
    by_metric = {metric_of(c): c for c in reversed(columns) if metric_of(c) in METRICS}
    pools = defaultdict(list)
    for table, section in zip(plan.tables, sections, strict=True):
        sides = [_side(line, by_metric) for line in section.lines if _is_sound(line, by_metric)]
        if set(plan.versus) <= {side.system for side in sides}:
            pools[table.pool or table.name].append(_match(table.name, sides, plan.versus))
    return [_pooled(name, matches) for name, matches in pools.items()]


def _trimmed(a: Side, b: Side, kept: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """One by one, the source goes on which the more novel row is furthest ahead.

    Once begun, it goes on while the gap shrinks, or that row would always keep a lead.
    """
    if not kept.any() or is_equal(a.on(kept), b.on(kept)):
        return kept
    own = ([x.metrics[NOVELTY].aggregate_one(row) for row in x.statistics[NOVELTY]] for x in (a, b))
    ours, theirs = map(np.array, own)
    leads = ours - theirs
    while kept.any():
        gap, fewer = _gap(a.on(kept), b.on(kept)), kept.copy()
        fewer[np.argmax(np.where(kept, np.copysign(1, gap) * leads, -np.inf))] = False
        is_nearer = fewer.any() and abs(_gap(a.on(fewer), b.on(fewer))) < abs(gap)
        if abs(gap) <= EQUAL_WITHIN and not is_nearer:
            break
        kept = fewer
    return kept


def _gap(a: Side, b: Side) -> float:
    return a.score(NOVELTY) - b.score(NOVELTY)


def _is_sound(line: Line, columns: dict[str, str]) -> bool:
    is_scored = all(columns.get(metric) in line.cells for metric in METRICS)
    return is_scored and bool(line.runs) and not line.runs[0].summary.open_warnings


def _side(line: Line, columns: dict[str, str]) -> Side:
    measured = {metric: line.runs[0].measured(columns[metric]) for metric in METRICS}
    metrics = {name: metric for name, (metric, _) in measured.items()}
    statistics = {name: each for name, (_, each) in measured.items()}
    return Side(line.system, line.name, line.runs[:1], metrics, statistics)


def _match(table: str, sides: list[Side], versus: Sequence[str]) -> Match:
    offered = ([side for side in sides if side.system == system] for system in versus)
    a, b = min(product(*offered), key=lambda pair: abs(_gap(*pair)))
    whole = [a, b, *(side for side in sides if side.system not in versus)]
    return Match(table, sides, whole, _trimmed(a, b, np.ones(a.n, bool)), {table: [a, b]})


def _pooled(name: str, matches: list[Match]) -> Match:
    """Novelty is no mean, so tables that are each equal may not be so together."""
    a, b = (_joined([each.whole[place] for each in matches]) for place in (0, 1))
    return Match(
        name,
        _in_all([each.rows for each in matches]),
        [a, b, *_in_all([each.whole[2:] for each in matches])],
        _trimmed(a, b, np.concatenate([each.kept for each in matches])),
        {table: pair for each in matches for table, pair in each.pairs.items()},
    )


def _in_all(by_table: list[list[Side]]) -> list[Side]:
    by_name = defaultdict(list)
    for side in (side for sides in by_table for side in sides):
        by_name[side.name].append(side)
    return [_joined(sides) for sides in by_name.values() if len(sides) == len(by_table)]


def _joined(sides: list[Side]) -> Side:
    first = sides[0]
    return replace(
        first,
        name=first.name if all(side.name == first.name for side in sides) else first.system,
        runs=[run for side in sides for run in side.runs],
        statistics={m: np.concatenate([side.statistics[m] for side in sides]) for m in METRICS},
    )
