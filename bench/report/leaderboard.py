"""`leaderboard.csv`: one row for each run, selection and n."""

import logging
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from bench.core.errors import BenchError
from bench.core.storage import hash_json, locked, write_text
from bench.files.table import as_csv, as_text_cell
from bench.metrics.base import RAW_SELECTION, RULES_MARK
from bench.report.human.study import RatesByRow, rates_by_row
from bench.report.listed import LeaderboardRow
from bench.report.notes import Outdated, outdated_runs, row_notes
from bench.report.old import OLD, RESCORE, is_old, names_of, old_columns
from bench.report.ranking import choose_metric, write_rankings
from bench.report.rows import StoredRow
from bench.run_folder import DAMAGE, RunFolder

log = logging.getLogger(__name__)

LEADERBOARD = "leaderboard.csv"
COLUMNS = ["task", "split", "lang", "system", "seed", "n", "failed"]
COLUMNS += ["settings", "tau", "flag", "folder"]
_SHA256 = re.compile("[0-9a-f]{64}")


class _Variant(NamedTuple):
    column: str
    lang: str
    revision: int
    description: str
    is_old: bool = False


@dataclass(frozen=True)
class Leaderboard:
    path: Path
    columns: list[str]  # Of scores.
    rows: list[LeaderboardRow]


@dataclass(frozen=True)
class _Entry:
    row: LeaderboardRow  # Still without its `settings` and scores, which depend on the others.
    family: tuple[str, ...]  # Rows of one system on one split, which `settings` tells apart.
    facts: dict[str, Any]  # What the run's hash covers, beyond the cells.
    given: dict[str, Any]  # The system's settings as the user gave them.
    scores: dict[_Variant, list[str]]


def rebuild_leaderboard(runs_dir: str | Path, rank_by: str | None = None) -> Path:
    """Write `leaderboard.csv` and `leaderboards/` from the run folders.

    A damaged folder is passed over. `rank_by` names a metric, or `auto`, and is remembered.
    """
    return write_leaderboard(Path(runs_dir).expanduser(), rank_by=rank_by).path


def write_leaderboard(
    root: Path, task: str | None = None, rank_by: str | None = None
) -> Leaderboard:
    """With a `task`, the other tasks' rankings are left as they are."""
    # Reading under the lock too, or a slow job could overwrite a later one's rows.
    with locked(root):
        board = read_leaderboard(root)
        write_text(board.path, _as_csv(board))
        if rank_by is not None:
            choose_metric(
                root, rank_by, [column for row in board.rows for column in row.directions]
            )
        write_rankings(root, board.rows, task if rank_by is None else None)
    shown = (row for row in board.rows if task in (None, row.cells["task"]))
    if old := sorted({column for row in shown for column in old_columns(row.stored.summary)}):
        log.warning(
            "Some rows have old scores of %s, which are marked %s and not ranked. %s scores their "
            "stored outputs again.",
            names_of(old),
            OLD,
            RESCORE,
        )
    return board


def read_leaderboard(root: Path) -> Leaderboard:
    entries, rates, outdated = [], rates_by_row(root), outdated_runs(root)
    for path in sorted(scores.parent for scores in root.glob("*/*/scores")):
        try:
            entries += _read_entries(RunFolder(path), rates, outdated)
        except (BenchError, *DAMAGE) as error:
            log.warning("Left out of the leaderboard: %s (%r)", path, error)
    entries.sort(key=lambda e: (*e.family, *(e.row.cells[c] for c in ("n", "seed", "folder"))))
    differing, names = _differing_facts(entries), _column_names(entries)
    for entry in entries:
        entry.row.cells["settings"] = _label(entry, differing[entry.family])
        entry.row.scores.update({names[each]: entry.scores[each] for each in entry.scores})
        measured = (
            each for each in entry.scores if each.column in entry.row.stored.summary["metrics"]
        )
        entry.row.stored_columns.update({names[each]: each.column for each in measured})
    columns = list(dict.fromkeys(names.values()))
    return Leaderboard(root / LEADERBOARD, columns, [entry.row for entry in entries])


def _read_entries(folder: RunFolder, rates: RatesByRow, outdated: Outdated) -> list[_Entry]:
    manifest = folder.read_manifest()
    identity = manifest["identity"]
    family = tuple(str(identity[key]) for key in ("task", "split", "lang", "system"))
    facts = {key: identity[key] for key in ("class", "revision", "block_size", "precision", "data")}
    facts |= {"published": True} if folder.read_publication() else {}
    entries = []
    place = folder.place
    about = (str(manifest.get("model", "")), bool(manifest.get("control")), folder in outdated)
    for selection, row in folder.read_scores():
        rated = rates.get((place, row["system"], row["outputs_sha256"]), [])
        cells = {key: identity[key] for key in ("task", "split", "lang")} | {
            "system": row["system"],
            "seed": int(identity["seed"]),
            "n": int(row["n"]),
            "failed": int(row["failed"]),
            "tau": "" if row["tau"] is None else f"{row['tau']:.2f}",
            "flag": "" if row["reached"] else "novelty not reached",
            "notes": "; ".join(row_notes(folder, row, outdated) + [r.note for r in rated]),
            "folder": place,
        }
        scores = {
            _Variant(
                column,
                str(identity["lang"]),
                int(score["revision"]),
                # Old scores of one variant share a column, whether or not the rules touched them.
                score["variant"].removesuffix(RULES_MARK if is_old(score) else ""),
                is_old(score),
            ): [f"{score[key]:.4f}" for key in ("value", "low", "high")]
            for column, score in row["metrics"].items()
        }
        for rate in rated:
            numbers = [f"{number:.4f}" for number in (rate.value, rate.low, rate.high)]
            scores[_Variant(rate.column, str(identity["lang"]), 1, rate.study)] = numbers
        all_facts = {**facts, **identity["settings"]}
        all_facts |= {"normalize": False} if selection.endswith(RAW_SELECTION) else {}
        listed = LeaderboardRow(cells, StoredRow(folder, identity, selection, row), *about)
        entries.append(_Entry(listed, family, all_facts, dict(manifest["settings"]), scores))
    return entries


def _as_csv(board: Leaderboard) -> str:
    header = COLUMNS + [name + end for name in board.columns for end in ("", "_low", "_high")]
    lines = [list(map(as_text_cell, [*header, "notes"]))]
    for row in board.rows:
        numbers = [number for name in board.columns for number in row.scores.get(name, [""] * 3)]
        *texts, last = (as_text_cell(str(row.cells[column])) for column in [*COLUMNS, "notes"])
        lines.append([*texts, *numbers, last])
    return as_csv(lines)


def _differing_facts(entries: list[_Entry]) -> dict[tuple[str, ...], list[str]]:
    """Different data under one task's name shows on all its rows, whatever their systems."""
    families, data = defaultdict(list), defaultdict(set)
    for entry in entries:
        families[entry.family].append(entry.facts)
        data[entry.family[:-1]].add(entry.facts["data"])
    return {
        family: [
            key
            for key in sorted(set().union(*runs))
            if any(facts.get(key) != runs[0].get(key) for facts in runs)
            or key == "normalize"
            or (key == "data" and len(data[family[:-1]]) > 1)
        ]
        for family, runs in families.items()
    }


def _label(entry: _Entry, keys: list[str]) -> str:
    """`entropy=6.0 backward=bundled#1a2b3c4d`: a hash of content goes by the name it was given."""

    def show(key: str) -> str:
        value = str(entry.facts[key])
        return f"{entry.given.get(key, '')}#{value[:8]}" if _SHA256.fullmatch(value) else value

    return " ".join(f"{key}={show(key)}" for key in keys if key in entry.facts)


def _column_names(entries: list[_Entry]) -> dict[_Variant, str]:
    """In one language, variants never share a column. A sole latest revision has the plain name."""
    plain = {v: v.column + (OLD if v.is_old else "") for entry in entries for v in entry.scores}
    names = dict(plain)
    for variant, name in plain.items():
        rivals = (v for v in plain if v != variant and (plain[v], v.lang) == (name, variant.lang))
        if any(rival.revision >= variant.revision for rival in rivals):
            names[variant] += f"@{hash_json(variant.description)[:6]}"
            log.warning("Column %s holds %s", names[variant], variant.description)
    return names
