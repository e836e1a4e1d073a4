"""Which folder a run belongs in."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from bench.component import Component
from bench.data import Example, Split, Task
from bench.data.base import split_hash
from bench.errors import BenchError
from bench.hardware import Hardware
from bench.run_folder import DAMAGE, RunFolder
from bench.storage import safe_name
from bench.systems import System

log = logging.getLogger(__name__)


def introduce_split(
    system: System, task: Task, split: str, examples: list[Example], scored: int
) -> None:
    """A system's fingerprint may depend on this."""
    sources = [replace(example, references=()) for example in examples]
    system.see_split(
        Split(task.split_name(split), task.lang, sources, scored, task.blank_lines, task.kind)
    )


def identity_of(
    system: System,
    task: Task,
    split: str,
    examples: list[Example],
    seed: int,
    hardware: Hardware | None,
) -> dict[str, Any]:
    """All that changes the outputs, and nothing else: no limit, metric or path."""
    return {
        "task": task.name,
        "split": split,
        "lang": task.lang,
        "data": split_hash(examples),
        "system": system.name,
        "class": type(system).__name__,
        "revision": system.revision,
        "block_size": system.block_size,
        "settings": system.fingerprint(),
        "seed": seed,
        "precision": hardware.precision if hardware else None,
    }


def describe(component: Component) -> dict[str, Any]:
    """As it stands in `config.yaml`."""
    kind = type(component)
    target = f"{kind.__module__}.{kind.__qualname__}"
    return {"_target_": target, "name": component.name, **component.settings}


def choose_folder(root: Path, identity: dict[str, Any], n: int, published: bool) -> RunFolder:
    """The user's own, unless unpacked published outputs with this hash cover more of the `n`."""
    own = RunFolder.of(root, identity)
    twin = own.published_twin()
    if published and twin.exists() and count_done(twin, n) > count_done(own, n):
        return twin
    return own


def count_done(folder: RunFolder, n: int) -> int:
    """How many of the first `n` examples need no more work."""
    return sum(i < n and not r.retry for i, r in folder.read_records_with_shards().items())


def runs_of(root: Path, task: str, system: str) -> Iterator[tuple[RunFolder, dict[str, Any]]]:
    """The stored runs with these names, each with its manifest."""
    for path in sorted((root / safe_name(task)).glob(f"{safe_name(system)}-*/run.json")):
        folder = RunFolder(path.parent)
        with suppress(BenchError, *DAMAGE):
            if (manifest := folder.read_manifest())["identity"]["system"] == system:
                yield folder, manifest


def why_not_published(root: Path, identity: dict[str, Any]) -> str | None:
    """For a run that starts afresh beside published outputs of its system and seed."""
    for folder, manifest in runs_of(root, identity["task"], identity["system"]):
        theirs = manifest["identity"]
        is_alike = all(theirs[key] == identity[key] for key in ("split", "lang", "seed"))
        if is_alike and theirs != identity and (publication := folder.read_publication()):
            ours, others = ({**each, **each["settings"]} for each in (identity, theirs))
            keys = [k for k in ours | others if k != "settings" and ours.get(k) != others.get(k)]
            shown = [
                f"precision ({others[key]} there, {ours[key]} here)" if key == "precision" else key
                for key in keys
            ]
            return (
                f"This run starts afresh: the {publication['examples']} published examples of "
                f"{identity['system']} differ from it in {', '.join(shown)}."
            )
    return None
