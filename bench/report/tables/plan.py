"""`plan.json`: which stored runs make up an experiment's tables."""

from dataclasses import asdict, dataclass, field
from pathlib import Path

from bench.core.storage import read_versioned, write_json
from bench.old_scores import todays_column, todays_selection

PLAN, FORMAT = "plan.json", 2
SKIP_PREFIX = "skipped: "  # How a problem starts that is no failure.


@dataclass(frozen=True)
class PlannedRun:
    folder: str  # Relative to `runs_dir`.
    n: int
    selections: list[str]
    columns: list[str]


@dataclass(frozen=True)
class PlannedRow:
    name: str
    model: str  # Empty, unless the experiment's file describes it.
    runs: list[PlannedRun]  # One for each seed.
    problems: list[str] = field(default_factory=list)  # Why a seed has no run.


@dataclass(frozen=True)
class PlannedTable:
    name: str
    rows: list[PlannedRow]
    blank: list[str] = field(default_factory=list)
    paper: str | None = None
    thresholds: list[float] = field(default_factory=list)


@dataclass(frozen=True)
class Plan:
    name: str
    title: str
    tables: list[PlannedTable]
    across: str | None = None  # A metric to show for all the tables side by side.

    @property
    def has_failures(self) -> bool:
        problems = (each for table in self.tables for row in table.rows for each in row.problems)
        return not all(problem.startswith(SKIP_PREFIX) for problem in problems)

    def save(self, folder: Path) -> None:
        write_json(folder / PLAN, {"format": FORMAT, **asdict(self)})

    @classmethod
    def load(cls, folder: Path) -> "Plan":
        stored = read_versioned(folder / PLAN, 1, FORMAT)
        for table in stored["tables"]:
            for row in table["rows"]:
                for run in row["runs"] if stored["format"] == 1 else []:
                    run["selections"] = list(map(todays_selection, run["selections"]))
                    run["columns"] = list(map(todays_column, run["columns"]))
                row["runs"] = [PlannedRun(**run) for run in row["runs"]]
            table["rows"] = [PlannedRow(**row) for row in table["rows"]]
        tables = [PlannedTable(**table) for table in stored["tables"]]
        return cls(stored["name"], stored["title"], tables, stored.get("across"))
