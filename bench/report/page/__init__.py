"""`report.html`: the verdict, ranking, plot and outputs, in one file that needs no network."""

import base64
import errno
import hashlib
import logging
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from string import Template
from typing import Any

from bench.core.errors import BenchError
from bench.core.storage import write_text
from bench.metrics.base import SOURCE_SUFFIX
from bench.metrics.names import metric_of
from bench.report.leaderboard import Leaderboard, read_leaderboard, write_leaderboard
from bench.report.listed import LeaderboardRow
from bench.report.page.texts import Texts, pack
from bench.report.page.verdict import verdicts_as_html
from bench.report.ranking import rank_rows
from bench.report.rows import StoredRow
from bench.report.tables import rebuild_tables
from bench.store.bulk import collector_paused
from bench.store.folder import RunFolder, scored_folders

log = logging.getLogger(__name__)

_CONF = Path(__file__).parents[2] / "conf"


@collector_paused()
def write_report(
    runs_dir: str | Path, output: str | Path | None = None, rank_by: str | None = None
) -> list[Path]:
    """Rebuild the leaderboard and the experiments' tables, write the page, and return them all."""
    root = Path(runs_dir).expanduser()
    if not scored_folders(root):
        raise BenchError(f"{root} has no scored runs.")
    page = root / "report.html" if output is None else Path(output).expanduser()
    if page.is_dir():
        raise BenchError(f"output names the page's file, and {page} is a folder.")
    texts = Texts()
    try:
        board = write_leaderboard(root, rank_by=rank_by, read=texts.read)
        rebuilt = [board.path, *rebuild_tables(root)]
    except OSError as error:
        if output is None or error.errno not in (errno.EACCES, errno.EROFS):
            raise
        log.info("%s is read-only, so only the page is written.", root)
        board, rebuilt = read_leaderboard(root, texts.read), []
        board = replace(board, groups=rank_rows(root, board.rows))
    style, script, html = (
        Path(__file__).with_name(f"page.{suffix}").read_text(encoding="utf-8")
        for suffix in ("css", "js", "html")
    )
    data = "\n".join(
        f'<script type="application/gzip" id="{name}">{packed}</script>'
        for name, packed in _data(board, texts)
    )
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    parts = {"style": style, "script": script, "digest": digest, "data": data}
    write_text(page, Template(html).substitute(parts, verdicts=verdicts_as_html(root, board.rows)))
    return [*rebuilt, page]


def _data(board: Leaderboard, texts: Texts) -> Iterator[tuple[str, str]]:
    """Named pieces, which the page unpacks as it needs them."""
    numbers = {id(row): number for number, row in enumerate(board.rows)}
    by_folder: dict[RunFolder, dict[int, LeaderboardRow]] = defaultdict(dict)
    for number, row in enumerate(board.rows):
        by_folder[row.stored.folder][number] = row
    runs = {folder: run for run, folder in enumerate(by_folder)}
    for folder, rows in by_folder.items():
        yield from texts.pieces(folder, runs[folder], rows)
    yield from texts.examples()
    sets: list[dict[str, Any]] = []
    for group in board.groups:
        has_published = any(each.row.stored.publication for each in group)
        listed = [
            each.cut.cells
            | {"id": numbers[id(each.row)], "run": runs[each.row.stored.folder]}
            | _about_system(each.row.stored, has_published)
            | {"scores": each.cut.scores}
            | {"rank": each.rank, "behind": each.is_behind, "beatsControls": each.beats_controls}
            for each in group
        ]
        sets.append(group[0].cut.examples | {"rankedBy": group[0].column, "rows": listed})
    sets.sort(key=lambda each: not any(row["yours"] for row in each["rows"]))
    higher = {column: value for row in board.rows for column, value in row.directions.items()}
    about = {column: _about_metric(column) for column in board.columns}
    yield "index", pack({"columns": board.columns, "higher": higher, "about": about, "sets": sets})


def _about_system(row: StoredRow, is_among_published: bool) -> dict[str, Any]:
    manifest, name = row.manifest, row.identity.system
    stands_out = is_among_published and not row.publication and not manifest.control
    return {
        "name": name,
        "selection": row.selection,
        "model": manifest.model,
        "control": manifest.control,
        "yours": manifest.is_users or stands_out,
        "about": "" if manifest.is_users else _descriptions("system").get(name, ""),
    }


def _about_metric(column: str) -> str:
    name, known = metric_of(column), _descriptions("metric")
    if name not in known and (plain := known.get(name.removesuffix(SOURCE_SUFFIX))):
        return f"{plain} Here the source is the reference."
    return known.get(name, "")


@cache
def _descriptions(group: str) -> dict[str, str]:
    """By name, the comment that opens each of our files."""
    texts = {path.stem: path.read_text(encoding="utf-8") for path in _CONF.glob(f"{group}/*.yaml")}
    return {name: text.partition("\n")[0].removeprefix("# ") for name, text in texts.items()}
