"""What a run is, and which folder it belongs in."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from bench.core.component import Component
from bench.core.errors import BenchError, require_limit
from bench.core.hardware import Hardware
from bench.core.storage import safe_name
from bench.data import Task
from bench.data.base import split_hash
from bench.run_folder import DAMAGE, RunFolder
from bench.systems import System
from bench.systems.attempt import hardware_for

log = logging.getLogger(__name__)


class Job:
    """A system on the first `limit` examples of a split."""

    def __init__(
        self,
        system: System,
        task: Task,
        split: str | None,
        limit: int | None,
        seed: int,
        device: str,
        precision: str,
        data_dir: str | Path | None,
    ) -> None:
        self.system, self.task, self.limit, self.seed = system, task, require_limit(limit), seed
        self.split, self._asked_for = split or task.splits[0], (device, precision)
        self.examples = task.examples(self.split, data_dir)
        self.scored = self.examples[:limit]
        self.as_seen = task.as_split(self.split, self.examples, len(self.scored))
        system.see_split(self.as_seen)

    @cached_property
    def hardware(self) -> Hardware | None:
        return hardware_for(self.system, *self._asked_for)

    @cached_property
    def identity(self) -> dict[str, Any]:
        """All that changes the outputs, and nothing else: no limit, metric or path."""
        precision = self.hardware.precision_mark if self.hardware else None
        return {
            "task": self.task.name,
            "split": self.split,
            "lang": self.task.lang,
            "data": split_hash(self.examples),
            "system": self.system.name,
            "class": type(self.system).__name__,
            "revision": self.system.revision,
            "block_size": self.system.block_size,
            "settings": self.system.fingerprint(),
            "seed": self.seed,
            "precision": precision,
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
