"""`leaderboards/<task>.csv`: who won, among rows that were scored on the same examples."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bench.core.errors import BenchError, unknown_name
from bench.core.storage import read_json, safe_name, write_json, write_text
from bench.files.table import as_csv, as_text_cell
from bench.metrics import bootstrap
from bench.metrics.base import Floats
from bench.report.listed import LeaderboardRow
from bench.run_folder import DAMAGE

RANKINGS, AUTO = "leaderboards", "auto"
_PREFERRED = "quality"
_CHOICE = "choice.json"
_HEADER = ["task", "split", "lang", "n", "metric", "rank", "system", "settings", "seed", "kind"]
_HEADER += ["score", "low", "high", "behind_leader", "p", "beats_controls", "model", "notes"]


@dataclass
class Standing:
    row: LeaderboardRow
    column: str  # What its group is ranked by.
    rank: int | None = (
        None  # Controls have none, nor have rows that are outdated or lack the score.
    )
    p: float | None = None  # Against the leader, corrected for the number of rows.
    beats_controls: bool | None = None

    @property
    def is_behind(self) -> bool | None:
        return None if self.p is None else self.p < bootstrap.SIGNIFICANCE


def choose_metric(root: Path, rank_by: str, columns: Sequence[str]) -> None:
    """It holds for all later commands, since each run writes the ranking anew."""
    names = {*columns, *(column.partition("@")[0] for column in columns)}
    if rank_by not in (AUTO, *names):
        raise unknown_name("metric to rank by", rank_by, [AUTO, *names])
    write_json(root / RANKINGS / _CHOICE, {"rank_by": rank_by})


def rank_rows(root: Path, rows: Sequence[LeaderboardRow]) -> list[list[Standing]]:
    """A group for each set of examples, the largest first. Each is in order, from the best."""
    path = root / RANKINGS / _CHOICE
    chosen = str(read_json(path).get("rank_by")) if path.is_file() else AUTO
    groups = defaultdict(list)
    for row in rows:
        groups[row.examples].append(row)
    ordered = sorted(groups.values(), key=lambda group: (-len(group), -group[0].cells["n"]))
    return [_rank_group(group, _column(group, chosen)) for group in ordered]


def write_rankings(root: Path, rows: Sequence[LeaderboardRow], task: str | None) -> None:
    """Those of `task`, or of every task."""
    by_file: dict[Path, list[list[object]]] = defaultdict(list)
    ours = [row for row in rows if task is None or safe_name(row.cells["task"]) == safe_name(task)]
    for standing in (each for group in rank_rows(root, ours) for each in group):
        by_file[ranking_path(root, standing.row.cells["task"])].append(_line(standing))
    for path, lines in by_file.items():
        write_text(path, as_csv([[*_HEADER, "folder"], *lines]))
    for path in set(root.glob(f"{RANKINGS}/*.csv")) - {
        ranking_path(root, r.cells["task"]) for r in rows
    }:
        path.unlink()  # Its runs are gone.


def ranking_path(root: Path, task: str) -> Path:
    return root / RANKINGS / f"{safe_name(task)}.csv"


def _column(rows: list[LeaderboardRow], chosen: str) -> str:
    """The chosen one; else `quality`; else the first of those that most rows have."""
    counts = Counter(column for row in rows for column in row.directions)
    common = [column for column, _ in counts.most_common()]
    for name in (chosen, _PREFERRED):
        if fitting := [column for column in common if name in (column, column.partition("@")[0])]:
            return name if name in fitting else fitting[0]
    return next(iter(common), "")


def _rank_group(rows: list[LeaderboardRow], column: str) -> list[Standing]:
    def merit(row: LeaderboardRow) -> float:
        value = float(row.scores[column][0]) if column in row.directions else math.nan
        return -math.inf if math.isnan(value) else value if row.directions[column] else -value

    standings = [Standing(row, column) for row in sorted(rows, key=merit, reverse=True)]
    scored = [s for s in standings if merit(s.row) > -math.inf and not s.row.is_outdated]
    systems = [each for each in scored if not each.row.is_control]
    for each in systems:
        each.rank = 1 + sum(merit(other.row) > merit(each.row) for other in systems)
    if systems and scored[1:] and rows[0].cells["n"] >= bootstrap.FEWEST_TO_TEST:
        # `reference` shows what a person gets. It is no trick, and need not be beaten.
        tricks = [
            s for s in scored if s.row.is_control and s.row.stored.identity["class"] != "Reference"
        ]
        with suppress(BenchError, *DAMAGE):  # Without its statistics, a row cannot be tested.
            _test(systems, tricks)
    return standings


def _test(systems: list[Standing], controls: list[Standing]) -> None:
    measured, of_controls = list(map(_measure, systems)), list(map(_measure, controls))
    gaps = [(measured[0][0] - value, measured[0][1] - samples) for value, samples in measured[1:]]
    for standing, p in zip(systems, [1.0, *bootstrap.corrected_p_values(gaps)], strict=True):
        standing.p = p
    for standing, (value, samples) in zip(systems, measured, strict=True) if controls else ():
        # It must pass every one of these tests, so they need no correction.
        standing.beats_controls = all(
            value > theirs
            and bootstrap.p_value(value - theirs, samples - others) < bootstrap.SIGNIFICANCE
            for theirs, others in of_controls
        )


def _measure(standing: Standing) -> tuple[float, Floats]:
    """Its score and its resamples, signed so that more is better."""
    row, sign = standing.row, 1 if standing.row.directions[standing.column] else -1
    metric, statistics = row.stored.measured(row.stored_columns[standing.column])
    samples = bootstrap.resampled_scores(metric, statistics)
    return sign * bootstrap.score(metric, statistics), np.multiply(sign, samples)


def _line(standing: Standing) -> list[object]:
    row, words = standing.row, {True: "yes", False: "no", None: ""}
    unscored = "" if standing.column in row.scores else f"not scored on {standing.column}"
    failed = f"{row.cells['failed']} failed" if row.cells["failed"] else ""
    cells = row.cells | {
        "metric": standing.column,
        "rank": standing.rank or "",
        "kind": "control" if row.is_control else "system",
        "behind_leader": words[standing.is_behind],
        "p": "" if standing.p is None or standing.rank == 1 else f"{max(standing.p, 0.001):.3f}",
        "beats_controls": words[standing.beats_controls],
        "model": row.model,
        "notes": "; ".join(filter(None, [unscored, failed, row.cells["flag"], row.cells["notes"]])),
    }
    texts = {name: as_text_cell(str(cell)) for name, cell in cells.items()}
    texts |= zip(("score", "low", "high"), row.scores.get(standing.column, [""] * 3), strict=True)
    return [texts[name] for name in (*_HEADER, "folder")]
