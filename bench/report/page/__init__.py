"""`report.html`: the verdict, ranking, plot and outputs, in one file that needs no network."""

import base64
import errno
import gzip
import hashlib
import json
import logging
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from string import Template
from typing import Any

from bench.core.errors import BenchError
from bench.core.storage import write_text
from bench.core.stored import passing_over
from bench.metrics.base import SOURCE_SUFFIX
from bench.metrics.names import metric_of
from bench.report.leaderboard import Leaderboard, read_leaderboard, write_leaderboard
from bench.report.listed import LeaderboardRow
from bench.report.page.verdict import verdicts_as_html
from bench.report.ranking import rank_rows
from bench.report.rows import StoredRow
from bench.report.tables import rebuild_tables
from bench.store.folder import RunFolder, scored_folders

log = logging.getLogger(__name__)

_CONF = Path(__file__).parents[2] / "conf"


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
    try:
        board = write_leaderboard(root, rank_by=rank_by)
        rebuilt = [board.path, *rebuild_tables(root)]
    except OSError as error:
        if output is None or error.errno not in (errno.EACCES, errno.EROFS):
            raise
        log.info("%s is read-only, so only the page is written.", root)
        board, rebuilt = read_leaderboard(root), []
    style, script, html = (
        Path(__file__).with_name(f"page.{suffix}").read_text(encoding="utf-8")
        for suffix in ("css", "js", "html")
    )
    data = "\n".join(
        f'<script type="application/gzip" id="{name}">{_pack(value)}</script>'
        for name, value in _data(root, board)
    )
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    parts = {"style": style, "script": script, "digest": digest, "data": data}
    write_text(page, Template(html).substitute(parts, verdicts=verdicts_as_html(root, board.rows)))
    return [*rebuilt, page]


def _data(root: Path, board: Leaderboard) -> Iterator[tuple[str, Any]]:
    """Named pieces, which the page unpacks as it needs them."""
    numbers = {id(row): number for number, row in enumerate(board.rows)}
    by_folder: dict[RunFolder, dict[int, LeaderboardRow]] = defaultdict(dict)
    for number, row in enumerate(board.rows):
        by_folder[row.stored.folder][number] = row
    runs = {folder: run for run, folder in enumerate(by_folder)}
    examples: dict[str, list[Any]] = {}  # By the hash of their split.
    for folder, rows in by_folder.items():
        with passing_over(f"The page lacks the outputs of {folder.path}"):
            yield from dict(_pieces(runs[folder], rows, examples)).items()
    yield from ((f"examples-{data}", texts) for data, texts in examples.items())
    sets: list[dict[str, Any]] = []
    for group in rank_rows(root, board.rows):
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
    yield "index", {"columns": board.columns, "higher": higher, "about": about, "sets": sets}


def _pieces(
    run: int, rows: dict[int, LeaderboardRow], examples: dict[str, list[Any]]
) -> Iterator[tuple[str, Any]]:
    longest = max((row.stored for row in rows.values()), key=lambda row: row.n)
    stored, data = longest.records(), longest.identity.data
    records = [stored[index] for index in range(longest.n)]
    if len(records) > len(examples.get(data, [])):
        examples[data] = [[record.id, record.source, record.references] for record in records]
    for number, row in rows.items():
        yield f"outputs-{number}", row.stored.outputs(stored)
        scores, reasons = row.per_example()
        yield f"scores-{number}", scores
        if any(reasons):
            yield f"reasons-{number}", reasons
    details = [{"error": r.error} if r.error else r.details for r in records]
    if any(details):
        yield f"details-{run}", details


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


def _pack(value: Any) -> str:
    """In Base64, a user's text cannot be taken for markup."""
    text = json.dumps(value)
    return base64.b64encode(gzip.compress(text.encode(), 3, mtime=0)).decode()
