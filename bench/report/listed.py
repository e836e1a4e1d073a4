"""A row of the leaderboard, as the rankings and the page take it."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from bench.core.errors import BenchError
from bench.report.rows import StoredRow


def as_figures(*numbers: float) -> list[str]:
    return [f"{number:.4f}" for number in numbers]


@dataclass(frozen=True)
class LeaderboardRow:
    cells: dict[str, Any]  # The leaderboard's own columns, and `notes`.
    stored: StoredRow
    is_outdated: bool
    # By the leaderboard's name for a column, which may carry a tag that the run folder's lacks.
    scores: dict[str, list[str]]  # Value, low and high.
    stored_columns: dict[str, str]

    @property
    def examples(self) -> dict[str, Any]:
        """Rows compare only if this is equal."""
        shown = {name: self.cells[name] for name in ("task", "split", "lang", "n")}
        return shown | {"data": self.stored.identity.data}

    @property
    def is_own(self) -> bool:
        """Whether it is a system that the user has run."""
        return not (self.stored.publication or self.stored.manifest.control)

    @cached_property
    def directions(self) -> dict[str, bool]:
        """Whether higher is better, for the columns that can be ranked."""
        columns = self.stored_columns.items()
        found = {name: self.stored.score(column).higher_is_better for name, column in columns}
        return {name: higher for name, higher in found.items() if higher is not None}

    def per_example(self) -> tuple[dict[str, list[float | None]], list[str]]:
        """Each output's scores by column, and all that the metrics say is wrong with it."""
        scores, given, blank = {}, [], [""] * self.stored.choices.n
        for name, column in self.stored_columns.items():
            with suppress(BenchError):  # A user's own metric, whose class is not at hand.
                scores[name], said = self.stored.per_example(column)
                given += [said] if said else []
        reasons = (dict.fromkeys(filter(None, each)) for each in zip(*given, strict=True))
        return scores, list(map("; ".join, reasons)) or blank
