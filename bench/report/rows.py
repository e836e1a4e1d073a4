"""Finding a leaderboard row's per-example statistics, and pairing them with another row's."""

import logging
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from bench.core.errors import BenchError, require_int, unknown_name
from bench.data import Example
from bench.metrics import Metric, by_name
from bench.metrics.base import RAW_SELECTION, RAW_SETTING, SOURCE_SUFFIX, Floats
from bench.metrics.names import metric_classes, metric_of
from bench.old_scores import NORMALIZED_SELECTION
from bench.report.old import OLD, how_to_renew, is_old
from bench.run_folder import Record, RunFolder, scored_outputs

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class StoredRow:
    folder: RunFolder
    identity: dict[str, Any]
    selection: str
    summary: dict[str, Any]  # As in `scores/n<N>.json`.

    @property
    def system(self) -> str:
        return str(self.summary["system"])

    @property
    def n(self) -> int:
        return int(self.summary["n"])

    @property
    def ending(self) -> str:
        """`@30`, if the system ranks."""
        return self.system.removeprefix(self.identity["system"])

    @property
    def address(self) -> str:
        """The leaderboard's `folder`, with the selection if the system ranks."""
        return self.folder.place + (self.ending and f"@{self.selection}")

    @property
    def rating_key(self) -> tuple[str, str, str]:
        return self.folder.place, self.system, self.summary["outputs_sha256"]

    @property
    def statistics(self) -> dict[str, Any]:
        return dict(self._per_example["metrics"])

    def measured(self, column: str) -> tuple[Metric, Floats]:
        """What aggregates the column, and its [examples, statistics]."""
        metric = _aggregator(column, self.summary["metrics"][column])
        return metric.under(self.identity["lang"]), np.array(self.statistics[column], np.float64)

    def label(self, column: str) -> str:
        """The name to show the column under."""
        return column + OLD if is_old(self.summary["metrics"][column]) else column

    def per_example(self, column: str) -> list[float]:
        metric, statistics = self.measured(column)
        return list(map(metric.aggregate_one, statistics))

    def reasons(self, column: str) -> list[str]:
        metric, statistics = self.measured(column)
        return list(map(metric.explain, statistics))

    def outputs(self, records: dict[int, Record] | None = None) -> list[str]:
        """`records` are its folder's, for a caller that has read them already."""
        if not (outputs := scored_outputs(records or self._records(), self._per_example)):
            raise BenchError(
                f"The candidates of {self.address} were edited; run its command again."
            )
        return outputs

    def twin(self) -> str | None:
        """The address of this selection under the other value of `normalize`, if that is stored."""
        name = self.selection.removesuffix(RAW_SELECTION)
        other = name + RAW_SELECTION if name == self.selection else name
        stored = self.folder.read_rows("scores", self.n)
        return f"{self.folder.place}@{other}" if other in stored else None

    def example_keys(self) -> list[tuple[object, ...]]:
        """By content, so that rows of two tasks pair too. Repeats are told apart by a count."""
        records, keys = self._records(), []
        seen: Counter[tuple[str, ...]] = Counter()
        for index in range(self.n):
            texts = (records[index].source, *records[index].references)
            seen[texts] += 1
            keys.append((*texts, seen[texts]))
        return keys

    @cached_property
    def _per_example(self) -> dict[str, Any]:
        stored = self.folder.read_rows("statistics", self.n).get(self.selection, {})
        has_all = self.summary["metrics"].keys() <= stored.get("metrics", {}).keys()
        if stored.get("outputs_sha256") != self.summary["outputs_sha256"] or not has_all:
            raise BenchError(f"{self.address} lacks its statistics; run its command again.")
        return dict(stored)

    def _records(self) -> dict[int, Record]:
        records = self.folder.read_records()
        if any(index not in records for index in range(self.n)):
            raise BenchError(f"{self.address} lacks some of its candidates; run its command again.")
        return records


#: One run and selection, at each n that was scored.
Sizes = dict[int, StoredRow]


def find_rows(
    runs_dir: str | Path,
    names: Sequence[str],
    *,
    task: str | None,
    split: str | None,
    seed: int | None,
    n: int | None,
) -> list[StoredRow]:
    """Each at the smallest size that covers `n`, or else as many examples as all of them have."""
    root, wanted = Path(runs_dir).expanduser(), {"task": task, "split": split, "seed": seed}
    rows = [
        row
        for row in _stored_rows(root)
        if all(value in (None, row.identity[key]) for key, value in wanted.items())
    ]
    if not rows:
        given = " ".join(f"{key}={value}" for key, value in wanted.items() if value is not None)
        raise BenchError(f"{root} has no scored runs{f' with {given}' if given else ''}.")
    fitting = [_fitting_runs(rows, name) for name in names]
    settled_tasks = {_task(sizes) for runs in fitting if len(runs) == 1 for sizes in runs.values()}
    sizes = [_only_run(*each, settled_tasks) for each in zip(names, fitting, strict=True)]
    most = min(map(max, sizes))
    if n is not None and require_int("limit", n, 1) > most:
        raise BenchError(f"limit={n}, but one of the rows was scored on only {most} examples.")
    return [each[min(size for size in each if size >= (n or most))] for each in sizes]


class RowPair:
    """Two rows, cut down to the examples that they share.

    `a` and `b` are each a `system` of the leaderboard, or a `folder` with any selection after it:
    `rd@45`, `quora/rd-539a3ceca2@45`. `task`, `split`, `seed` and `n` narrow the choice.
    """

    def __init__(
        self,
        runs_dir: str | Path,
        a: str,
        b: str,
        *,
        task: str | None = None,
        split: str | None = None,
        seed: int | None = None,
        n: int | None = None,
    ) -> None:
        self.a, self.b = find_rows(runs_dir, (a, b), task=task, split=split, seed=seed, n=n)
        positions = {key: index for index, key in enumerate(self.b.example_keys())}
        keys = enumerate(self.a.example_keys())
        shared = [(index, positions[key]) for index, key in keys if key in positions][:n]
        if not shared:
            raise BenchError(f"{self.a.address} and {self.b.address} share no examples.")
        self.n, self._positions = len(shared), np.array(shared).T

    @property
    def columns(self) -> list[str]:
        return [name for name in self.a.summary["metrics"] if name in self.b.summary["metrics"]]

    def statistics(self, column: str) -> tuple[Metric, Floats, Floats]:
        """What aggregates the column, and both rows' [shared examples, statistics]."""
        ours, theirs = (row.summary["metrics"][column] for row in (self.a, self.b))
        if is_old(ours) != is_old(theirs):
            raise BenchError(
                f"{(self.a if is_old(ours) else self.b).address} has {how_to_renew([column])}."
            )
        if ours["variant"] != theirs["variant"]:
            raise BenchError(
                f"{column} is {ours['variant']} in one, {theirs['variant']} in the other."
            )
        recipe = ours.get("metric") or theirs.get("metric")
        if recipe and recipe["depends_on_sample"] and not self.a.n == self.b.n == self.n:
            raise BenchError(
                f"{column} depends on the examples scored; use one limit for both runs."
            )
        metric = _aggregator(column, ours | {"metric": recipe}).under(self.a.identity["lang"])
        rows = zip((self.a, self.b), self._positions, strict=True)
        a, b = (np.array(row.statistics[column], np.float64)[kept] for row, kept in rows)
        return metric, a, b


class Mean(Metric):
    """Stands in for any metric that does not override `aggregate`."""

    def statistics(self, outputs: Sequence[str], examples: Sequence[Example]) -> Floats:
        raise NotImplementedError("It aggregates stored statistics only.")


def rebuild_metric(column: str, score: dict[str, Any]) -> Metric:
    """Today's form of the metric that gave `score`, before any conditions.

    A run folder may be someone else's, so no module that it names is imported.
    """
    if not (recipe := score.get("metric")):
        name = metric_of(column)
        with suppress(BenchError):
            if column in (name, f"{name}@{RAW_SETTING}"):
                return by_name(name.removesuffix(SOURCE_SUFFIX))
        raise BenchError(f"{column} lacks its settings; run either command again.")
    if not (kind := _imported_class(recipe)):
        raise BenchError(f"{column} is your own metric: name it in metrics=, with --config-dir.")
    return kind(**recipe["settings"])


def _aggregator(column: str, score: dict[str, Any]) -> Metric:
    """Statistics of another revision may be laid out otherwise, so they are not explained."""
    recipe = score.get("metric")
    if recipe and recipe["is_mean"]:
        kind = _imported_class(recipe) or Mean
        if kind.explain is Metric.explain or kind.revision != score["revision"]:
            return Mean()
    metric = rebuild_metric(column, score)
    if not recipe and metric.revision != score["revision"]:
        raise BenchError(f"{column} is of another revision; run both commands again.")
    return metric


def _imported_class(recipe: dict[str, Any]) -> type[Metric] | None:
    def key(path: str) -> str:
        """Ours go by their names alone, since some have moved."""
        return path.rpartition(".")[2] if path.startswith("bench.") else path

    kinds = {key(f"{kind.__module__}.{kind.__qualname__}"): kind for kind in metric_classes()}
    return kinds.get(key(recipe["class"]))


def _stored_rows(root: Path) -> list[StoredRow]:
    rows = []
    for path in sorted(root.glob("*/*/scores/n*.json")):
        folder = RunFolder(path.parents[1])
        try:
            identity = folder.read_manifest()["identity"]
            scores = folder.read_rows("scores", int(path.stem[1:]))
        except (BenchError, OSError, KeyError, ValueError) as error:
            log.warning("Passed over: %s (%s)", path, error)
            continue
        rows += [StoredRow(folder, identity, name, summary) for name, summary in scores.items()]
    return rows


def _fitting_runs(rows: list[StoredRow], name: str) -> dict[str, Sizes]:
    """Each run and selection that `name` may mean, by its address."""
    found: dict[str, Sizes] = defaultdict(dict)
    for row in rows:
        if _is_named(row, name.rstrip("/")):
            found[row.address][row.n] = row
    for address in list(found):  # A raw selection is meant only if the default one is not stored.
        found.pop(address + RAW_SELECTION, None)
    if not found:
        raise unknown_name(
            "row", name, {row.address if "/" in name else row.system for row in rows}
        )
    own = {address: sizes for address, sizes in found.items() if not _is_published(sizes)}
    if len(own) == 1 and len(found) > 1:
        log.info("'%s' is taken to mean your own run, %s, not a published one.", name, *own)
        return own
    return found


def _is_named(row: StoredRow, name: str) -> bool:
    is_raw = row.selection.endswith(RAW_SELECTION)
    name = name.removesuffix(RAW_SELECTION if is_raw else NORMALIZED_SELECTION)
    address = row.address.removesuffix(RAW_SELECTION)
    return name == row.system or f"/{name}".endswith(f"/{address}")


def _only_run(name: str, found: dict[str, Sizes], settled_tasks: set[str]) -> Sizes:
    """Of several, the one on a task that the other names settle."""
    found = {key: sizes for key, sizes in found.items() if _task(sizes) in settled_tasks} or found
    if len(found) > 1:
        runs = [next(iter(sizes.values())).identity for sizes in found.values()]
        differing = [
            f"{k}=" for k in ("task", "split", "seed") if len({run[k] for run in runs}) > 1
        ]
        advice = f"Set {' or '.join(differing)}, or name" if differing else "Name"
        raise BenchError(f"'{name}' fits several runs. {advice} one of: {', '.join(found)}.")
    return next(iter(found.values()))


def _task(sizes: Sizes) -> str:
    return str(next(iter(sizes.values())).identity["task"])


def _is_published(sizes: Sizes) -> bool:
    return any(row.folder.read_publication() for row in sizes.values())
