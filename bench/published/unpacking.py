"""From published rows to run folders."""

import logging
import tempfile
from collections import defaultdict
from dataclasses import asdict
from pathlib import Path
from typing import Any

from bench.core.errors import BenchError
from bench.data import Example, Task
from bench.data.base import split_hash
from bench.published.catalogue import (
    PublishedRow,
    editor_for,
    published_rows,
    rebuild_system,
    rebuild_task,
)
from bench.report.leaderboard import rebuild_leaderboard
from bench.report.old import has_old_scores
from bench.run_folder import Record, RunFolder
from bench.runs.generation import lacking, to_record
from bench.runs.merging import Busy, Conflict, take_in_run
from bench.systems.attempt import attempt

log = logging.getLogger(__name__)


def unpack_published(
    runs_dir: str | Path = "runs", data_dir: str | Path | None = None
) -> list[Path]:
    """Returns the folders that now hold published rows. A task without its data is skipped."""
    root, folders = Path(runs_dir).expanduser(), []
    by_split: dict[tuple[str, str, str], list[PublishedRow]] = defaultdict(list)
    for row in published_rows():
        by_split[row.identity["task"], row.identity["split"], row.identity["data"]].append(row)
    for (name, split, data), rows in by_split.items():
        try:
            task = rebuild_task(rows[0].config)
            examples = task.examples(split, data_dir)
            if split_hash(examples) != data:
                raise BenchError("Your copy is another version than the rows were made from.")
        except (BenchError, OSError) as error:
            log.warning("Skipped %s: %s", name, error)
            continue
        unpacked = [folder.path for row in rows if (folder := unpack(row, task, examples, root))]
        log.info("%s: %d published rows are in %s", name, len(unpacked), root / name)
        folders += unpacked
    if not folders:
        raise BenchError("No published row could be unpacked.")
    rebuild_leaderboard(root)
    return folders


def unpack(row: PublishedRow, task: Task, examples: list[Example], root: Path) -> RunFolder | None:
    """`examples` must have the row's hash. None if the folder holds other outputs, which stay."""
    target = row.folder_in(root)
    if row.is_control and target.exists() and not has_old_scores(target):
        return target
    body = row.read_body()
    records = (
        _of_control(row, task, examples, target) if row.is_control else _decode(body, examples)
    )
    with tempfile.TemporaryDirectory() as temporary:
        folder = RunFolder(Path(temporary))
        _write(folder, row, body, records)
        try:
            take_in_run(folder, target, ours_prevail=True)
        except Conflict as conflict:
            is_there = target.read_publication().get("examples", 0) >= row.examples
            if isinstance(conflict, Busy) and is_there:
                return target
            log.warning("%s is left as it is: %s", target.path, conflict)
            return None
    return target


def _decode(body: dict[str, Any], examples: list[Example]) -> list[Record]:
    editor, records = editor_for(examples), []
    for index, (packed, example) in enumerate(zip(body["records"], examples, strict=False)):
        candidates = [
            {"text": editor.decode(edits, index), "score": score}
            for edits, score in zip(packed["texts"], packed["scores"], strict=True)
        ]
        details, error = (editor.decode_all(packed[key], index) for key in ("details", "error"))
        known = (index, example.id, example.source, list(example.references))
        records.append(Record(*known, candidates, details, error))
    return records


def _of_control(
    row: PublishedRow, task: Task, examples: list[Example], target: RunFolder
) -> list[Record]:
    stored = target.read_records()
    if not lacking(range(row.examples), stored):
        return [stored[index] for index in range(row.examples)]
    system, identity = rebuild_system(row.config), row.identity
    system.see_split(task.as_split(identity["split"], examples, row.examples))
    return [
        to_record(index, example, attempt(system, [example], identity["seed"])[0])
        for index, example in enumerate(examples[: row.examples])
    ]


def _write(
    folder: RunFolder, row: PublishedRow, body: dict[str, Any], records: list[Record]
) -> None:
    about = {k: v for k, v in row.manifest.items() if k not in ("format", "identity", "settings")}
    folder.write_manifest(row.identity, row.config, about)
    folder.rewrite_records(records)
    folder.write_status(row.status | {"state": "finished", "error": None})
    for kind in ("statistics", "scores"):
        for n, rows in body[kind].items():
            folder.merge(kind, int(n), rows)
    if not row.is_control:
        kept = ("examples", "command", "commit", "hardware", "ranked", "recipes")
        header = asdict(row)
        folder.write_publication({key: header[key] for key in kept} | {"remarks": body["remarks"]})
