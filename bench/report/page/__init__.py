"""`report.html`: the leaderboard, a plot and the outputs, in one file that needs no network."""

import base64
import errno
import gzip
import hashlib
import json
import logging
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from string import Template
from typing import Any

from bench.core.errors import BenchError
from bench.core.storage import write_text
from bench.report.leaderboard import (
    Leaderboard,
    LeaderboardRow,
    read_leaderboard,
    write_leaderboard,
)
from bench.report.tables import rebuild_tables
from bench.run_folder import DAMAGE, RunFolder, scored_outputs

log = logging.getLogger(__name__)


def write_report(runs_dir: str | Path, output: str | Path | None = None) -> list[Path]:
    """Rebuild the leaderboard and the experiments' tables, write the page, and return them all."""
    root = Path(runs_dir).expanduser()
    if not any(root.glob("*/*/scores")):
        raise BenchError(f"{root} has no scored runs.")
    page = root / "report.html" if output is None else Path(output).expanduser()
    if page.is_dir():
        raise BenchError(f"output names the page's file, and {page} is a folder.")
    try:
        board = write_leaderboard(root)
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
    write_text(
        page, Template(html).substitute(style=style, script=script, digest=digest, data=data)
    )
    return [*rebuilt, page]


def _data(root: Path, board: Leaderboard) -> Iterator[tuple[str, Any]]:
    """Named pieces, which the page unpacks as it needs them."""
    sets: dict[tuple[Any, ...], list[dict[str, Any]]] = defaultdict(list)
    by_folder: dict[str, list[tuple[int, LeaderboardRow]]] = defaultdict(list)
    for number, row in enumerate(board.rows):
        by_folder[row.cells["folder"]].append((number, row))
    examples: dict[str, list[Any]] = {}  # By the hash of their split.
    for run, (folder, rows) in enumerate(by_folder.items()):
        try:
            pieces = dict(_pieces(RunFolder(root / folder), run, rows, examples))
        except (BenchError, *DAMAGE) as error:
            log.warning("The page lacks the outputs of %s (%r)", root / folder, error)
            pieces = {}
        yield from pieces.items()
        for number, row in rows:
            key = (*(row.cells[name] for name in ("task", "split", "lang", "n")), row.data)
            extra = {"id": number, "run": run, "model": row.model, "control": row.is_control}
            sets[key].append(row.cells | extra | {"scores": row.scores})
    yield from ((f"examples-{data}", texts) for data, texts in examples.items())
    names = ("task", "split", "lang", "n", "data")
    listed = [dict(zip(names, key, strict=True), rows=rows) for key, rows in sets.items()]
    yield "index", {"columns": board.columns, "sets": listed}


def _pieces(
    folder: RunFolder,
    run: int,
    rows: list[tuple[int, LeaderboardRow]],
    examples: dict[str, list[Any]],
) -> Iterator[tuple[str, Any]]:
    stored, data = folder.read_records(), rows[0][1].data
    records = [stored[index] for index in range(max(row.cells["n"] for _, row in rows))]
    if len(records) > len(examples.get(data, [])):
        examples[data] = [[record.id, record.source, record.references] for record in records]
    statistics = {n: folder.read_rows("statistics", n) for n in {row.cells["n"] for _, row in rows}}
    for number, row in rows:
        if not (outputs := scored_outputs(stored, statistics[row.cells["n"]][row.selection])):
            raise BenchError("Its candidates are not those that were scored.")
        yield f"outputs-{number}", outputs
    details = [{"error": r.error} if r.error else r.details for r in records]
    if any(details):
        yield f"details-{run}", details


def _pack(value: Any) -> str:
    """In Base64, a user's text cannot be taken for markup."""
    text = json.dumps(value)
    return base64.b64encode(gzip.compress(text.encode(), 3, mtime=0)).decode()
