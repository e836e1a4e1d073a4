"""A row of the leaderboard, as the rankings and the page take it."""

import math
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from bench.core.errors import BenchError
from bench.report.old import is_old
from bench.report.rows import StoredRow


@dataclass(frozen=True)
class LeaderboardRow:
    cells: dict[str, Any]  # The leaderboard's own columns, and `notes`.
    stored: StoredRow
    model: str
    is_control: bool
    is_outdated: bool
    # By the leaderboard's name for a column, which may carry a tag that the run folder's lacks.
    scores: dict[str, list[str]] = field(default_factory=dict)  # Value, low and high.
    stored_columns: dict[str, str] = field(default_factory=dict)

    @property
    def examples(self) -> tuple[Any, ...]:
        """Rows compare only if this is equal."""
        names = ("task", "split", "lang", "n")
        return (*(self.cells[name] for name in names), self.stored.identity["data"])

    @property
    def directions(self) -> dict[str, bool]:
        """Whether higher is better, for the columns whose metric says. Old ones do not rank."""
        scores = self.stored.summary["metrics"]
        found = {
            name: (scores[column].get("metric") or {}).get("higher_is_better")
            for name, column in self.stored_columns.items()
            if not is_old(scores[column])
        }
        return {name: higher for name, higher in found.items() if higher is not None}

    def per_example(self) -> dict[str, list[float | None]]:
        found = {}
        for name, column in self.stored_columns.items():
            with suppress(BenchError):  # A user's own metric, whose class is not at hand.
                scores = self.stored.per_example(column)
                found[name] = [None if math.isnan(each) else round(each, 2) for each in scores]
        return found

    def reasons(self) -> list[str]:
        """For each example, all that the metrics say is wrong with its output."""
        given = []
        for column in self.stored_columns.values():
            with suppress(BenchError):
                given.append(self.stored.reasons(column))
        return ["; ".join(dict.fromkeys(filter(None, each))) for each in zip(*given, strict=True)]
