"""Finding stored rows by the names that the leaderboard shows, and pairing two of them."""

import logging
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TypedDict, Unpack

import numpy as np

from bench.core.errors import BenchError, unknown_name
from bench.core.validation import Count, check
from bench.metrics.base import RAW_SELECTION, Floats, Metric, has_failed
from bench.report.aggregating import aggregator
from bench.report.notes import outdated_runs
from bench.report.rows import StoredRow, stored_rows
from bench.store.first_rules import NORMALIZED_SELECTION
from bench.store.scores import how_to_renew

log = logging.getLogger(__name__)

_FILTERS = ("task", "split", "seed")


class Narrowing(TypedDict, total=False):
    """For a name that fits several runs, or a run that was scored at several n."""

    task: str | None
    split: str | None
    seed: int | None
    n: int | None


def find_rows(runs_dir: str | Path, names: Sequence[str], narrowing: Narrowing) -> list[StoredRow]:
    """Each at the smallest size that covers `n`, or else as many examples as all of them have."""
    root, n = Path(runs_dir).expanduser(), check("limit", narrowing.get("n"), Count | None)
    wanted = {key: value for key, value in narrowing.items() if key != "n" and value is not None}
    if unknown := wanted.keys() - _FILTERS:
        raise unknown_name("argument", min(unknown), Narrowing.__annotations__)
    rows = stored_rows(root)
    rows = [row for row in rows if all(getattr(row.identity, k) == v for k, v in wanted.items())]
    if not rows:
        given = " ".join(f"{key}={value}" for key, value in wanted.items())
        raise BenchError(f"{root} has no scored runs{f' with {given}' if given else ''}.")
    outdated = outdated_runs(root)
    fitting = [_fitting_runs(rows, name) for name in names]
    fitting = [[row for row in runs if row.folder not in outdated] or runs for runs in fitting]
    settled_tasks = {runs[0].identity.task for runs in fitting if len(runs) == 1}
    largest = [_only_run(*each, settled_tasks) for each in zip(names, fitting, strict=True)]
    if (most := min(row.n for row in largest)) < (n or 0):
        raise BenchError(f"limit={n}, but one of the rows was scored on only {most} examples.")
    covering = [row for row in rows if row.n >= (n or most)]
    return [next(row for row in covering if row.address == each.address) for each in largest]


class RowPair:
    """Two rows, cut down to the examples that they share.

    `a` and `b` are each a `system` of the leaderboard, or a `folder` with any selection after it:
    `rd@45`, `quora/rd-539a3ceca2@45`.
    """

    def __init__(
        self, runs_dir: str | Path, a: str, b: str, **narrowing: Unpack[Narrowing]
    ) -> None:
        self.a, self.b = find_rows(runs_dir, (a, b), narrowing)
        positions = {key: index for index, key in enumerate(_example_keys(self.b))}
        keys = enumerate(_example_keys(self.a))
        shared = [(i, positions[key]) for i, key in keys if key in positions][: narrowing.get("n")]
        if not shared:
            raise BenchError(f"{self.a.address} and {self.b.address} share no examples.")
        self.n, self._positions = len(shared), np.array(shared).T

    @property
    def columns(self) -> list[str]:
        return [name for name in self.a.summary.metrics if name in self.b.summary.metrics]

    def count_empty(self) -> list[int]:
        """For each row, the shared examples whose output is blank, or only stands in for one."""
        counts = []
        for row, kept in zip((self.a, self.b), self._positions, strict=True):
            outputs = row.outputs(records := row.records())
            counts.append(sum(has_failed(outputs[i], records[i].example) for i in kept))
        return counts

    def statistics(self, column: str) -> tuple[Metric, Floats, Floats]:
        """What aggregates the column, and both rows' [shared examples, statistics]."""
        ours, theirs = self.a.score(column), self.b.score(column)
        if ours.is_old != theirs.is_old:
            old = self.a if ours.is_old else self.b
            raise BenchError(f"{old.address} has {how_to_renew([column])}.")
        if ours.variant != theirs.variant:
            raise BenchError(f"{column} is {ours.variant} in one, {theirs.variant} in the other.")
        score = ours if ours.metric else theirs
        if score.metric and score.metric.depends_on_sample and not self.a.n == self.b.n == self.n:
            raise BenchError(f"{column} depends on the examples scored; use one limit for both.")
        rows = zip((self.a, self.b), self._positions, strict=True)
        a, b = (row.statistics[column][kept] for row, kept in rows)
        return aggregator(column, score).under(self.a.identity.lang), a, b


def _example_keys(row: StoredRow) -> list[tuple[object, ...]]:
    """By content, so that rows of two tasks pair too. Repeats are told apart by a count."""
    records, keys, seen = row.records(), [], Counter[tuple[str, ...]]()
    for index in range(row.n):
        texts = (records[index].source, *records[index].references)
        seen[texts] += 1
        keys.append((*texts, seen[texts]))
    return keys


def _fitting_runs(rows: list[StoredRow], name: str) -> list[StoredRow]:
    """Each run and selection that `name` may mean, at its largest n, which comes last."""
    found = {row.address: row for row in rows if _is_named(row, name.rstrip("/"))}
    for address in list(found):  # A raw selection is meant only if the default one is not stored.
        found.pop(address + RAW_SELECTION, None)
    if not found:
        raise unknown_name("row", name, {r.address if "/" in name else r.system for r in rows})
    own = [row for row in found.values() if not row.publication]
    if len(own) == 1 and len(found) > 1:
        log.info(
            "'%s' is taken to mean your own run, %s, not a published one.", name, own[0].address
        )
        return own
    return list(found.values())


def _is_named(row: StoredRow, name: str) -> bool:
    is_raw = row.selection.endswith(RAW_SELECTION)
    name = name.removesuffix(RAW_SELECTION if is_raw else NORMALIZED_SELECTION)
    address = row.address.removesuffix(RAW_SELECTION)
    return name == row.system or f"/{name}".endswith(f"/{address}")


def _only_run(name: str, found: list[StoredRow], settled_tasks: set[str]) -> StoredRow:
    """Of several, the one on a task that the other names settle."""
    found = [row for row in found if row.identity.task in settled_tasks] or found
    if len(found) > 1:
        differing = [f"{k}=" for k in _FILTERS if len({getattr(r.identity, k) for r in found}) > 1]
        advice = f"Set {' or '.join(differing)}, or name" if differing else "Name"
        addresses = ", ".join(row.address for row in found)
        raise BenchError(f"'{name}' fits several runs. {advice} one of: {addresses}.")
    return found[0]
