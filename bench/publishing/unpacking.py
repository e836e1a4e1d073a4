"""From published rows to run folders."""

import logging
import tempfile
from collections import defaultdict
from pathlib import Path

from bench.core.errors import BenchError
from bench.core.storage import hash_file
from bench.core.stored import passing_over
from bench.data import Example, Task
from bench.data.base import split_hash
from bench.publishing.edits import Editor
from bench.report.leaderboard import rebuild_leaderboard
from bench.store.bulk import collector_paused
from bench.store.catalogue import Body, PublishedRow, published_rows, rebuild_system, rebuild_task
from bench.store.folder import RunFolder
from bench.store.merging import Busy, Conflict, make_if_absent, take_in_run
from bench.store.records import Record, StoredCandidate, lacking, to_record
from bench.store.status import FINISHED, Provenance, Publication
from bench.systems.attempt import attempt

log = logging.getLogger(__name__)


def unpack_published(
    runs_dir: str | Path = "runs", data_dir: str | Path | None = None
) -> list[Path]:
    """Returns the folders that now hold published rows. A task without its data is skipped."""
    root, folders = Path(runs_dir).expanduser(), []
    by_split: dict[tuple[str, str, str], list[PublishedRow]] = defaultdict(list)
    for row in published_rows():
        by_split[row.identity.task, row.identity.split, row.identity.data].append(row)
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


def unpack_split(task: Task, split: str, examples: list[Example], root: Path) -> list[PublishedRow]:
    """The rows of these very examples, of which it unpacks those that are not there yet."""
    rows = [row for row in published_rows(task.name) if row.identity.split == split]
    data = rows and split_hash(examples)
    rows = [row for row in rows if (row.identity.data, row.identity.lang) == (data, task.lang)]
    for row in rows:
        with passing_over(f"The published row {row.identity.place} is left out"):
            if not _receipt(row, root).exists():
                unpack(row, task, examples, root)
    return rows


@collector_paused()
def unpack(row: PublishedRow, task: Task, examples: list[Example], root: Path) -> RunFolder | None:
    """`examples` must have the row's hash. None if the folder holds other outputs, which stay."""
    target, is_control = row.folder_in(root), row.manifest.control
    receipt = _receipt(row, root)
    if is_control and receipt.exists() and not target.has_old_scores():
        return target
    body = row.read_body()
    records = _of_control(row, task, examples, target) if is_control else _decode(body, examples)
    if make_if_absent(target.path, root, lambda path: _write(RunFolder(path), row, body, records)):
        receipt.touch()
        return target
    with tempfile.TemporaryDirectory() as temporary:
        _write(folder := RunFolder(Path(temporary)), row, body, records)
        try:
            take_in_run(folder, target, ours_prevail=True)
        except Conflict as conflict:
            if not (isinstance(conflict, Busy) and target.count_published() >= row.examples):
                log.warning("%s is left as it is: %s", target.path, conflict)
                return None
        else:
            receipt.touch()
    return target


def _receipt(row: PublishedRow, root: Path) -> Path:
    """An empty file, which says that this version of the row has been unpacked."""
    return row.folder_in(root).path / f".unpacked-{hash_file(row.body_path)[:16]}"


def _decode(body: Body, examples: list[Example]) -> list[Record]:
    editor, records = Editor.of(examples), []
    for index, (packed, example) in enumerate(zip(body.records, examples, strict=False)):
        candidates = [
            StoredCandidate(text=editor.decode(edits, index), score=score)
            for edits, score in zip(packed.texts, packed.scores, strict=True)
        ]
        details, error = (editor.decode_all(part, index) for part in (packed.details, packed.error))
        known = (index, example.id, example.source, list(example.references))
        records.append(Record(*known, candidates, details, error))
    return records


def _of_control(
    row: PublishedRow, task: Task, examples: list[Example], target: RunFolder
) -> list[Record]:
    stored = target.read_records()
    if not lacking(range(row.examples), stored):
        return [stored[index] for index in range(row.examples)]
    system = rebuild_system(row.config)
    system.see_split(task.as_split(row.identity.split, examples, row.examples))
    return [
        to_record(index, example, attempt(system, [example], row.identity.seed)[0])
        for index, example in enumerate(examples[: row.examples])
    ]


def _write(folder: RunFolder, row: PublishedRow, body: Body, records: list[Record]) -> None:
    folder.write_manifest(row.manifest, row.config)
    folder.rewrite_records(records)
    folder.write_status(row.status.but(state=FINISHED, error=None).plus())
    for n, scores in body.scores.items():
        folder.add_rows(n, scores, body.statistics.get(n, {}))
    if not row.manifest.control:
        provenance = {name: getattr(row, name) for name in Provenance.model_fields}
        folder.write_publication(Publication(**provenance, remarks=body.remarks))
