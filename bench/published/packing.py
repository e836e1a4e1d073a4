"""From a run folder to a published row."""

import json
from itertools import count, takewhile
from pathlib import Path
from typing import Any

from bench.core.errors import BenchError
from bench.core.storage import read_json
from bench.data import Example
from bench.data.base import split_hash
from bench.published.catalogue import (
    PublishedRow,
    editor_for,
    published_rows,
    rebuild_system,
    rebuild_task,
)
from bench.published.edits import Editor
from bench.run_folder import Record, RunFolder
from bench.systems import System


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
    examples = task.examples(manifest["identity"]["split"], data_dir)
    if split_hash(examples) != manifest["identity"]["data"]:
        raise BenchError(f"{folder.path} was made from another version of {task.name}.")
    stored = {i: r for i, r in folder.read_records_with_shards().items() if not r.retry}
    records = [stored[index] for index in takewhile(stored.__contains__, count())]
    if not records:
        raise BenchError(f"{folder.path} does not hold the first example yet.")
    if not (command := command or status.get("command")):
        raise BenchError(f"{folder.path} does not record its command; give it as command=.")

    trained = [key for key, value in system.settings.items() if _is_trained_model(value)]
    if bool(trained) != bool(recipe):
        raise BenchError("Give recipe= if, and only if, a recipe trained the system's model.")
    for key in trained:
        seed = manifest["identity"]["seed"]  # An experiment trains with the seed that it runs with.
        _require_trained_by(Path(system.settings[key]), (recipe or {}) | {"seed": seed})
    # Not where the model lay on the maintainer's machine.
    moved = {key: "runs/" + "/".join(Path(system.settings[key]).parts[-3:]) for key in trained}
    row = PublishedRow(
        examples=len(records),
        command=command,
        commit=commit,
        hardware=_describe_hardware(status),
        ranked=system.ranked,
        recipes={key: recipe or {} for key in trained},
        manifest=manifest | {"settings": manifest["settings"] | moved},
        config=config | {"system": config["system"] | moved},
        status={key: status[key] for key in ("generated", "generation_seconds", "environments")},
    )
    _check(row)
    return row, row.write(_body(folder, system, records, examples))


def repack_scores(folder: RunFolder) -> tuple[PublishedRow, Path]:
    """Renews a row's scores from the folder that it was unpacked to. Its outputs stay."""
    identity = folder.read_manifest()["identity"]
    for row in published_rows():
        if row.identity == identity:
            if folder.read_publication()["examples"] != row.examples:
                raise BenchError(f"{folder.path} is from an older {row.place}; unpack it again.")
            return row, row.write(row.read_body() | _scores(folder, row.examples))
    raise BenchError(f"{folder.path} is of a row that is no longer published.")


def _body(
    folder: RunFolder, system: System, records: list[Record], examples: list[Example]
) -> dict[str, Any]:
    editor = editor_for(examples)
    return {
        "records": [] if system.is_control else [_encode(record, editor) for record in records],
        "remarks": {r.index: remark for r in records if (remark := system.remark(r.details))},
        **_scores(folder, len(records)),
    }


def _scores(folder: RunFolder, examples: int) -> dict[str, Any]:
    sizes = [n for n in folder.scored_sizes() if n <= examples]
    return {
        kind: {n: folder.read_rows(kind, n) for n in sizes} for kind in ("scores", "statistics")
    }


def _encode(record: Record, editor: Editor) -> dict[str, Any]:
    return {
        "texts": [editor.encode(text, record.index) for text in record.texts],
        "scores": [each["score"] for each in record.candidates],
        "details": editor.encode_all(record.details, record.index),
        "error": editor.encode_all(record.error, record.index),
    }


def _is_trained_model(setting: object) -> bool:
    """Recipes leave theirs in `train/<name>/model`."""
    return isinstance(setting, str) and Path(setting).match("train/*/model")


def _require_trained_by(model: Path, recipe: dict[str, Any]) -> None:
    """By its prompt and the numbers among its settings. The rest are recorded as hashes."""
    recorded = read_json(model.parent / "training.json")["recipe"]
    for key, value in recipe.items():
        is_recorded = key == "prompt" or isinstance(value, int | float)
        if is_recorded and recorded.get(key, value) != value:
            raise BenchError(f"{model} was trained with {key}={recorded[key]}, not with {value}.")


def _describe_hardware(status: dict[str, Any]) -> str:
    used = (each["hardware"] for each in status["environments"] if each["hardware"])
    names = (
        f"{each['device']}, threads: {each['threads']}" if "threads" in each else each["device"]
        for each in used
    )
    return "; ".join(dict.fromkeys(names)) or "any"


def _check(row: PublishedRow) -> None:
    header = json.dumps([row.command, row.manifest, row.config, row.recipes])
    if '"/' in header or "=/" in header:
        raise BenchError(f"{row.place} names a path of this machine, which no one else has.")
    for old in published_rows():
        if old.place == row.place and old.examples > row.examples:
            raise BenchError(
                f"{row.place} is published with {old.examples} examples, and this run has only "
                f"{row.examples}."
            )
