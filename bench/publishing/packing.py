"""From a run folder to a published row."""

import json
from itertools import count, takewhile
from pathlib import Path
from typing import Any

from bench.core.errors import BenchError
from bench.core.stored import Stored, plain, read
from bench.data.base import split_hash
from bench.publishing.edits import Editor
from bench.store.catalogue import (
    Body,
    PackedRecord,
    PublishedRow,
    published_rows,
    rebuild_system,
    rebuild_task,
)
from bench.store.folder import RunFolder
from bench.store.records import Record
from bench.store.status import Status


class _Training(Stored):
    recipe: dict[str, Any]


def pack(
    folder: RunFolder,
    *,
    commit: str,
    command: str | None = None,
    recipe: dict[str, Any] | None = None,
    data_dir: str | Path | None = None,
) -> tuple[PublishedRow, Path]:
    """Its examples up to the first gap, so a run can be packed while it goes on.

    `recipe` is the configuration that trained the system's model, if one did.
    """
    if not folder.exists():
        raise BenchError(f"{folder.path} is not a run folder: it has no run.json.")
    manifest, config, status = folder.read_manifest(), folder.read_config(), folder.read_status()
    task, system = rebuild_task(config), rebuild_system(config)
    examples = task.examples(manifest.identity.split, data_dir)
    if split_hash(examples) != manifest.identity.data:
        raise BenchError(f"{folder.path} was made from another version of {task.name}.")
    stored = {i: r for i, r in folder.read_records_with_shards().items() if not r.retry}
    records = [stored[index] for index in takewhile(stored.__contains__, count())]
    if not records:
        raise BenchError(f"{folder.path} does not hold the first example yet.")
    if not (command := command or status.command):
        raise BenchError(f"{folder.path} does not record its command; give it as command=.")

    trained = [key for key, value in system.settings.items() if _is_trained_model(value)]
    if bool(trained) != bool(recipe):
        raise BenchError("Give recipe= if, and only if, a recipe trained the system's model.")
    for key in trained:
        seed = manifest.identity.seed  # An experiment trains with the seed that it runs with.
        _require_trained_by(Path(system.settings[key]), (recipe or {}) | {"seed": seed})
    # Not where the model lay on the maintainer's machine.
    moved = {key: "runs/" + "/".join(Path(system.settings[key]).parts[-3:]) for key in trained}
    # A file of outputs tells whether it ranks only once it is read, so its rows are asked too.
    has_selections = any(row.system != system.name for _, row in folder.all_scores())
    row = PublishedRow(
        format=1,
        examples=len(records),
        command=command,
        commit=commit,
        hardware=status.hardware,
        ranked=system.ranked or has_selections,
        recipes={key: recipe or {} for key in trained},
        manifest=manifest.but(settings=manifest.settings | moved),
        config=config.but(system=config.system | moved),
        status=Status().plus(status),
    )
    _check(row)
    editor = Editor.of(examples)
    body = Body(
        records=[] if system.is_control else [_encode(record, editor) for record in records],
        remarks={r.index: remark for r in records if (remark := system.remark(r.details))},
        **_scores(folder, len(records)),
    )
    return row, row.write(body)


def repack_scores(folder: RunFolder) -> tuple[PublishedRow, Path]:
    """Renews a row's scores from the folder that it was unpacked to. Its outputs stay."""
    identity = folder.read_manifest().identity
    for row in published_rows():
        if row.identity.same_run(identity):
            if folder.count_published() != row.examples:
                raise BenchError(f"{folder.path} is from an older row; unpack it again.")
            return row, row.write(row.read_body().but(**_scores(folder, row.examples)))
    raise BenchError(f"{folder.path} is of a row that is no longer published.")


def _scores(folder: RunFolder, examples: int) -> dict[str, Any]:
    interim = folder.read_status().interim
    sizes = [n for n in folder.scored_sizes() if n <= examples and n not in interim]
    scores = {n: folder.read_scores(n) for n in sizes}
    return {"scores": scores, "statistics": {n: folder.read_statistics(n) for n in sizes}}


def _encode(record: Record, editor: Editor) -> PackedRecord:
    # A translation may quote the data set's other language, which the editor does not know.
    details = {key: value for key, value in record.details.items() if key != "pivot"}
    return PackedRecord(
        texts=[editor.encode(text, record.index) for text in record.texts],
        scores=[each["score"] for each in record.candidates],
        details=editor.encode_all(details, record.index),
        error=editor.encode_all(record.error, record.index),
    )


def _is_trained_model(setting: object) -> bool:
    """Recipes leave theirs in `train/<name>/model`."""
    return isinstance(setting, str) and Path(setting).match("train/*/model")


def _require_trained_by(model: Path, recipe: dict[str, Any]) -> None:
    """By its prompt and the numbers among its settings. The rest are recorded as hashes."""
    recorded = read(model.parent / "training.json", _Training).recipe
    for key, value in recipe.items():
        is_recorded = key == "prompt" or isinstance(value, int | float)
        if is_recorded and recorded.get(key, value) != value:
            raise BenchError(f"{model} was trained with {key}={recorded[key]}, not with {value}.")


def _check(row: PublishedRow) -> None:
    place = row.identity.place
    header = json.dumps([row.command, row.manifest, row.config, row.recipes], default=plain)
    if '"/' in header or "=/" in header:
        raise BenchError(f"{place} names a path of this machine, which no one else has.")
    for old in published_rows():
        if old.identity.same_run(row.identity) and old.examples > row.examples:
            raise BenchError(
                f"{place} is published with {old.examples} examples, and this run has only "
                f"{row.examples}."
            )
