"""`plan.json`: which stored runs make up an experiment's tables."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from bench.core.stored import read, write
from bench.store.first_rules import todays_column, todays_selection

PLAN = "plan.json"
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
    note: str = ""
    title: str = ""
    pool: str = ""  # The verdict joins the tables of one pool.


@dataclass(frozen=True)
class Latex:
    """Which rows `table.tex` has."""

    full: bool = False
    selection: str = "30"
    controls: list[str] | None = None


@dataclass(frozen=True)
class TablePlan:
    name: str
    title: str
    tables: list[PlannedTable]
    across: str | None = None  # A metric to show for all the tables side by side.
    format: Literal[1, 2] = 2
    across_tables: list[str] = field(default_factory=list)  # If `across` is not for all.
    latex: Latex = Latex()
    versus: list[str] = field(default_factory=list)  # The two rows to give a verdict on.

    @property
    def has_failures(self) -> bool:
        problems = (each for table in self.tables for row in table.rows for each in row.problems)
        return not all(problem.startswith(SKIP_PREFIX) for problem in problems)

    def save(self, folder: Path) -> None:
        write(folder / PLAN, self)

    @classmethod
    def load(cls, folder: Path) -> "TablePlan":
        plan = read(folder / PLAN, cls)
        if plan.format == 1:
            for run in (run for table in plan.tables for row in table.rows for run in row.runs):
                run.selections[:] = map(todays_selection, run.selections)
                run.columns[:] = map(todays_column, run.columns)
        return plan
