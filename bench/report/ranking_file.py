"""`leaderboards/<task>.csv`: a line for each run and selection, from the best."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from bench.core.storage import safe_name, write_text
from bench.files.table import as_csv, as_text_cell
from bench.report.listed import LeaderboardRow
from bench.report.ranking import RANKINGS, Group, Standing, rank_rows

_FIRST = ["task", "split", "lang", "n", "metric", "rank", "system", "settings", "seed", "kind"]
_FIRST += ["score", "low", "high", "behind_leader", "p", "beats_controls"]
_LAST = ["model", "notes", "folder"]
_WORDS = {True: "yes", False: "no", None: ""}


def ranking_path(root: Path, task: str) -> Path:
    return root / RANKINGS / f"{safe_name(task)}.csv"


def write_rankings(root: Path, rows: Sequence[LeaderboardRow], task: str | None) -> list[Group]:
    """Those of `task`, or of every task."""
    ours = [row for row in rows if task is None or safe_name(row.cells["task"]) == safe_name(task)]
    groups = rank_rows(root, ours)
    by_file: dict[Path, list[Standing]] = defaultdict(list)
    for group in groups:
        by_file[ranking_path(root, group[0].row.cells["task"])] += group
    for path, of_task in by_file.items():
        write_text(path, _as_csv(of_task))
    current = {ranking_path(root, name) for name in {row.cells["task"] for row in rows}}
    for path in set(root.glob(f"{RANKINGS}/*.csv")) - current:
        path.unlink()  # Its runs are gone.
    return groups


def _as_csv(standings: list[Standing]) -> str:
    """A row that is too short for its split's ranking stands under it."""
    ranked = {each.row.stored.address for each in standings if each.is_main}
    whole = {each.row.stored.address: each for each in standings if each.cut.n == each.longest}
    lines = [
        _line(each, whole[address])
        for each in standings
        for address in [each.row.stored.address]
        if each.is_main or (each is whole[address] and address not in ranked)
    ]
    shown = dict.fromkeys(column for each in standings if each.is_main for column in each.shown)
    header = [*_FIRST, *(column for column in shown if column not in _FIRST + _LAST), *_LAST]
    cells = ([line.get(name, "") for name in header] for line in lines)
    return as_csv([list(map(as_text_cell, header)), *cells])


def _line(standing: Standing, whole: Standing) -> dict[str, str]:
    """`whole` is its standing on all its own examples."""
    cut, manifest = standing.cut, standing.row.stored.manifest
    values = {column: cut.value(column) for column in [*standing.shown, standing.column] if column}
    cells = cut.cells | dict.fromkeys(("rank", "behind_leader", "p", "beats_controls"), "")
    cells |= {"metric": standing.column, "kind": "control" if manifest.control else "system"}
    cells |= {"model": manifest.model, "notes": _notes(standing, whole, values)}
    if standing.is_main:
        is_tested = standing.p is not None and standing.rank != 1
        cells |= {
            "rank": standing.rank or "",
            "behind_leader": _WORDS[standing.is_behind],
            "p": f"{max(standing.p or 0, 0.001):.3f}" if is_tested else "",
            "beats_controls": _WORDS[standing.beats_controls],
        }
    texts = {name: as_text_cell(str(cell)) for name, cell in cells.items()}
    figures = cut.figures(standing.column) or [""] * 3
    return values | texts | dict(zip(("score", "low", "high"), figures, strict=True))


def _notes(standing: Standing, whole: Standing, values: dict[str, str]) -> str:
    row, notes = standing.row, []
    if lacking := [column for column, value in values.items() if not value]:
        notes.append(f"not scored on {', '.join(lacking)}")
    if row.stored.summary.open_warnings:
        notes.append("not ranked until its warning is dismissed")
    if not standing.is_main:
        notes.append("too few examples for this ranking")
    if not whole.is_main and whole.rank and whole.rivals > 1:
        notes.append(f"on its {whole.cut.n} examples it {whole.verdict}")
    if standing.cut.n < row.stored.n:
        notes.append(f"cut from {row.stored.n} examples")
    failed = f"{row.cells['failed']} failed" if row.cells["failed"] else ""
    notes += [failed, row.cells["flag"], row.cells["notes"], *standing.notes]
    return "; ".join(filter(None, notes))
