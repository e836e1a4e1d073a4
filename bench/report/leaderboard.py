"""`leaderboard.csv`: one row for each run, selection and n."""

import logging
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from bench.core.storage import hash_json, locked, write_text
from bench.core.stored import plain
from bench.files.table import as_csv, as_text_cell
from bench.metrics.base import RAW_SELECTION, RULES_MARK
from bench.report.listed import LeaderboardRow, as_figures
from bench.report.notes import NOT_REACHED, outdated_runs, row_notes
from bench.report.ranking import Group, Standing, choose_metric
from bench.report.ranking_file import write_rankings
from bench.report.rows import StoredRow, stored_rows
from bench.store.bulk import collector_paused
from bench.store.scores import OLD, StoredScore, how_to_renew
from bench.store.study import Rate, rates_by_row

log = logging.getLogger(__name__)

LEADERBOARD = "leaderboard.csv"
COLUMNS = ["task", "split", "lang", "system", "seed", "n", "failed"]
COLUMNS += ["settings", "tau", "flag", "folder"]
_SHA256 = re.compile("[0-9a-f]{64}")

Reader = Callable[[Path], list[StoredRow]]  # It gives all the rows under a root.


class _Variant(NamedTuple):
    column: str
    lang: str
    revision: float
    description: str
    is_old: bool = False


@dataclass(frozen=True)
class Leaderboard:
    path: Path
    columns: list[str]  # Of scores.
    rows: list[LeaderboardRow]
    groups: Sequence[Group] = ()  # Of the rankings that were written.

    @property
    def standings(self) -> list[Standing]:
        return [each for group in self.groups for each in group]


def rebuild_leaderboard(runs_dir: str | Path, rank_by: str | None = None) -> Path:
    """Write `leaderboard.csv` and `leaderboards/` from the run folders.

    A damaged folder is passed over. `rank_by` names a metric, or `auto`, and is remembered.
    """
    return write_leaderboard(Path(runs_dir).expanduser(), rank_by=rank_by).path


@collector_paused()
def write_leaderboard(
    root: Path, task: str | None = None, rank_by: str | None = None, read: Reader = stored_rows
) -> Leaderboard:
    """With a `task`, the other tasks' rankings are left as they are."""
    # Reading under the lock too, or a slow job could overwrite a later one's rows.
    with locked(root):
        board = read_leaderboard(root, read)
        write_text(board.path, _as_csv(board))
        if rank_by is not None:
            choose_metric(root, rank_by, board.rows)
        groups = write_rankings(root, board.rows, task if rank_by is None else None)
    shown = (row for row in board.rows if task in (None, row.cells["task"]))
    if old := sorted({column for row in shown for column in row.stored.summary.old_columns}):
        log.warning(
            "Some rows have %s. Those are marked %s, and not ranked.", how_to_renew(old), OLD
        )
    return replace(board, groups=groups)


@collector_paused()
def read_leaderboard(root: Path, read: Reader = stored_rows) -> Leaderboard:
    stored, rates, outdated = read(root), rates_by_row(root), outdated_runs(root)
    stored.sort(key=lambda row: (*_family(row), row.n, row.identity.seed, row.folder.place))
    rated = [rates.get(row.rating_key, []) for row in stored]
    scores = list(map(_by_variant, stored, rated))
    by_row = zip(stored, scores, strict=True)
    current = {variant for row, each in by_row if row.folder not in outdated for variant in each}
    names, rows = _column_names((variant for each in scores for variant in each), current), []
    for row, label, found, ratings in zip(stored, _labels(stored), scores, rated, strict=True):
        summary = row.summary
        cells = {key: getattr(row.identity, key) for key in ("task", "split", "lang", "seed")} | {
            "system": row.system,
            "n": row.n,
            "failed": summary.failed,
            "settings": label,
            "tau": "" if summary.tau is None else f"{summary.tau:.2f}",
            "flag": "" if summary.reached else NOT_REACHED,
            "notes": "; ".join(row_notes(row, outdated) + [rate.note for rate in ratings]),
            "folder": row.folder.place,
        }
        figures = {names[v]: as_figures(s.value, s.low, s.high) for v, s in found.items()}
        measured = {names[v]: v.column for v in found if v.column in summary.metrics}
        rows.append(LeaderboardRow(cells, row, row.folder in outdated, figures, measured))
    return Leaderboard(root / LEADERBOARD, list(dict.fromkeys(names.values())), rows)


def _by_variant(row: StoredRow, rated: list[Rate]) -> dict[_Variant, StoredScore | Rate]:
    found: dict[_Variant, StoredScore | Rate] = {}
    for column, score in row.summary.metrics.items():
        # Old scores of one variant share a column, whether or not the rules touched them.
        description = score.variant.removesuffix(RULES_MARK if score.is_old else "")
        found[_Variant(column, row.identity.lang, score.revision, description, score.is_old)] = (
            score
        )
    return found | {_Variant(rate.column, row.identity.lang, 1, rate.study): rate for rate in rated}


def _as_csv(board: Leaderboard) -> str:
    header = COLUMNS + [name + end for name in board.columns for end in ("", "_low", "_high")]
    lines = [list(map(as_text_cell, [*header, "notes"]))]
    for row in board.rows:
        numbers = [number for name in board.columns for number in row.scores.get(name, [""] * 3)]
        *texts, last = (as_text_cell(str(row.cells[column])) for column in [*COLUMNS, "notes"])
        lines.append([*texts, *numbers, last])
    return as_csv(lines)


def _family(row: StoredRow) -> tuple[str, ...]:
    """Rows of one system on one split, which the column `settings` tells apart."""
    return row.identity.task, row.identity.split, row.identity.lang, row.identity.system


def _labels(rows: list[StoredRow]) -> Iterator[str]:
    """`entropy=6.0 backward=bundled#1a2b3c4d` for each of `rows`, which are in families."""
    data = defaultdict(set)
    for row in rows:
        data[_family(row)[:-1]].add(row.identity.data)
    for family, members in groupby(rows, _family):
        runs = [(_facts(row), row.identity.given) for row in members]
        first, keys = runs[0][0], {key for facts, _ in runs for key in facts}
        shown = {key for key in keys if any(facts.get(key) != first.get(key) for facts, _ in runs)}
        # Different data under one task's name shows on all its rows, whatever their systems.
        shown |= {"normalize", "data"} if len(data[family[:-1]]) > 1 else {"normalize"}
        for facts, given in runs:
            yield " ".join(_show(key, facts[key], given) for key in sorted(shown & facts.keys()))


def _facts(row: StoredRow) -> dict[str, Any]:
    """What the run's hash covers, beyond the row's other cells."""
    hashed = plain(row.identity)
    facts = {key: hashed[key] for key in ("class", "revision", "block_size", "precision", "data")}
    facts |= {"code": row.identity.code} if row.identity.code else {}
    facts |= {"published": True} if row.publication else {}
    is_raw = row.selection.endswith(RAW_SELECTION)
    return facts | row.identity.settings | ({"normalize": False} if is_raw else {})


def _show(key: str, value: object, given: dict[str, Any]) -> str:
    """A hash of content goes by the name that it was given."""
    text = str(value)
    return f"{key}={given.get(key, '')}#{text[:8]}" if _SHA256.fullmatch(text) else f"{key}={text}"


def _column_names(variants: Iterable[_Variant], current: set[_Variant]) -> dict[_Variant, str]:
    """In one language, variants never share a column. A sole latest revision has the plain name.

    One that only outdated rows have, and so is not `current`, yields to any other.
    """
    bare = {variant: variant.column + (OLD if variant.is_old else "") for variant in variants}
    names = dict(bare)
    for variant, name in bare.items():
        rivals = (v for v in bare if v != variant and (bare[v], v.lang) == (name, variant.lang))
        if any(
            (r in current, r.revision) >= (variant in current, variant.revision) for r in rivals
        ):
            names[variant] += f"@{hash_json(variant.description)[:6]}"
            log.warning("Column %s holds %s", names[variant], variant.description)
    return names
