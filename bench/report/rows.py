"""A stored row: one run, selection and n, with its scores, statistics and outputs."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import Path

import numpy as np

from bench.core.stored import Damaged, passing_over
from bench.metrics import Metric, bootstrap
from bench.metrics.base import Floats
from bench.report.aggregating import Aggregators
from bench.store.folder import RunFolder, scored_folders
from bench.store.identity import Identity, Manifest
from bench.store.records import Record
from bench.store.scores import OLD, RowStatistics, RowSummary, StoredScore
from bench.store.status import Publication

# By row and column: what they were made from, the score, and its resamples.
_RESAMPLED: dict[object, tuple[object, float, Floats]] = {}


@dataclass(frozen=True)
class StoredRow:
    folder: RunFolder
    manifest: Manifest
    publication: Publication | None
    selection: str
    summary: RowSummary
    aggregators: Aggregators = field(compare=False, repr=False)

    @property
    def identity(self) -> Identity:
        return self.manifest.identity

    @property
    def system(self) -> str:
        return self.summary.system

    @property
    def n(self) -> int:
        return self.summary.n

    @property
    def ending(self) -> str:
        """`@30`, if the system ranks."""
        return self.system.removeprefix(self.identity.system)

    @property
    def address(self) -> str:
        """The leaderboard's `folder`, with the selection if the system ranks."""
        return self.folder.place + (self.ending and f"@{self.selection}")

    @property
    def rating_key(self) -> tuple[str, str, str]:
        return self.folder.place, self.system, self.summary.outputs_sha256

    @property
    def statistics(self) -> dict[str, Floats]:
        """[examples, statistics], by column."""
        return self._statistics[0]

    @property
    def choices(self) -> RowStatistics:
        """Its stored statistics without any column, which leaves the candidates that it chose."""
        return self._statistics[1]

    @cached_property
    def _statistics(self) -> tuple[dict[str, Floats], RowStatistics]:
        stored = self.folder.read_statistics_to_aggregate(self.n).get(self.selection)
        is_alike = stored and stored.outputs_sha256 == self.summary.outputs_sha256
        if not (stored and is_alike and self.summary.metrics.keys() <= stored.metrics.keys()):
            raise self._lacks("its statistics")
        return {column: _as_array(rows) for column, rows in stored.metrics.items()}, stored.only(())

    def score(self, column: str) -> StoredScore:
        if column not in self.summary.metrics:
            raise self._lacks(column)
        return self.summary.metrics[column]

    def measured(self, column: str) -> tuple[Metric, Floats]:
        """What aggregates the column, and its [examples, statistics]."""
        return self._aggregator(column), self.statistics[column].copy()

    def per_example(self, column: str) -> tuple[list[float | None], list[str] | None]:
        """Each output's own score, and what is wrong with it if the metric can say."""
        metric, statistics = self.measured(column)
        score, explains = self.score(column), type(metric).explain is not Metric.explain
        scores = self.aggregators.per_example(column, score, self.identity.lang, statistics)
        return scores, list(map(metric.explain, statistics)) if explains else None

    def resampled(self, column: str, n: int) -> tuple[float, Floats]:
        """The score of the first `n`, and its resamples. Kept, as each job of a sweep ranks all."""
        kind = type(self._aggregator(column))
        key = self.folder, self.selection, self.n, column, n
        state = kind, self.summary, self.folder.statistics_stamp(self.n)
        if key not in _RESAMPLED or _RESAMPLED[key][0] != state:
            metric, statistics = self.measured(column)
            found = metric, statistics[:n]
            _RESAMPLED[key] = state, bootstrap.score(*found), bootstrap.resampled_scores(*found)
        return _RESAMPLED[key][1:]

    def label(self, column: str) -> str:
        """The name to show the column under."""
        return column + OLD if self.score(column).is_old else column

    def outputs(self, records: dict[int, Record] | None = None) -> list[str]:
        """`records` are its folder's, for a caller that has read them already."""
        if not (outputs := self.choices.outputs(records or self.records())):
            raise self._lacks("the candidates that were scored")
        return outputs

    def records(self) -> dict[int, Record]:
        records = self.folder.read_records()
        if not records.keys() >= set(range(self.n)):
            raise self._lacks("some of its candidates")
        return records

    def _aggregator(self, column: str) -> Metric:
        return self.aggregators.of(column, self.score(column), self.identity.lang)

    def _lacks(self, what: str) -> Damaged:
        return Damaged(f"{self.address} lacks {what}; run its command again.")


def rows_in(folder: RunFolder, aggregators: Aggregators | None = None) -> list[StoredRow]:
    manifest, publication = folder.read_manifest(), folder.read_publication()
    shared = aggregators or Aggregators()
    return [StoredRow(folder, manifest, publication, *row, shared) for row in folder.all_scores()]


def rows_by_folder(folders: Iterable[RunFolder]) -> Iterator[list[StoredRow]]:
    """Those that have any. A damaged one is passed over."""
    aggregators = Aggregators()
    for folder in folders:
        rows = []
        with passing_over(f"Left out of the leaderboard: {folder.path}"):
            rows = rows_in(folder, aggregators)
        if rows:
            yield rows


def stored_rows(root: Path) -> list[StoredRow]:
    return [row for rows in rows_by_folder(scored_folders(root)) for row in rows]


def _as_array(rows: list[list[float]]) -> Floats:
    return np.fromiter(chain.from_iterable(rows), np.float64).reshape(len(rows), -1)
