"""A table's content, whatever its format."""

from dataclasses import dataclass, field

from bench.metrics.base import Floats
from bench.report.rows import StoredRow

SYSTEM, CONTROL, PAPER = "system", "control", "paper"
DIFFERENCE = "difference"  # The kind of a line that holds the gap between two others.
P_VALUE = "p"  # A column of them is `p@<metric>`.
TAU = "tau"  # The column of a correlation, which runs from -1 to 1.


@dataclass
class Cell:
    value: float
    interval: tuple[float, float] | None = None
    deviation: float | None = None  # Over seeds, if there are several.
    is_best: bool = False
    samples: Floats | None = None  # Its resamples, if it takes part in the test for the best.


@dataclass
class Line:
    name: str
    kind: str  # SYSTEM, CONTROL, PAPER or DIFFERENCE.
    model: str = ""
    n: int | None = None
    seeds: int | None = None
    cells: dict[str, Cell] = field(default_factory=dict)  # By column.
    notes: list[str] = field(default_factory=list)
    selection: str = ""  # What its name ends in, after an `@`, if its system ranks.
    runs: list[StoredRow] = field(default_factory=list)  # Those that its cells come from.

    @property
    def system(self) -> str:
        return self.name.removesuffix(f"@{self.selection}")


@dataclass
class Section:
    name: str
    facts: dict[str, str]  # Its task, split, lang, title and threshold, as far as it has them.
    columns: dict[str, bool | None]  # Whether higher is better.
    lines: list[Line]
    notes: list[str] = field(default_factory=list)
    is_normalized: bool = False  # Whether any column is word-level, and not on raw text.
    choice: str = ""  # How its lines were chosen, if some are left out.
    source: str = ""  # Of its PAPER lines.
