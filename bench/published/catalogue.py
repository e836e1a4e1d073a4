"""The published rows, and their files: a header to read, and a compressed body."""

import json
import lzma
import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from types import ModuleType
from typing import Any, cast

import bench.data
import bench.systems
from bench.core.component import Component
from bench.core.errors import BenchError
from bench.core.storage import atomic_path, read_versioned, write_json
from bench.data import Example, Task
from bench.published.edits import Editor
from bench.run_folder import RunFolder
from bench.systems import System

FORMAT = 1
_SHIPPED = Path(__file__).parent / "rows"


@dataclass(frozen=True)
class PublishedRow:
    examples: int  # The first so many of the split.
    command: str
    commit: str
    hardware: str
    ranked: bool
    recipes: dict[str, dict[str, Any]]  # By the setting of the system that takes the model.
    manifest: dict[str, Any]  # The run's `run.json`, `config.yaml` and `status.json`.
    config: dict[str, Any]
    status: dict[str, Any]

    @property
    def identity(self) -> dict[str, Any]:
        return dict(self.manifest["identity"])

    @property
    def is_control(self) -> bool:
        return bool(self.manifest.get("control"))

    @property
    def place(self) -> str:
        """`<task>/<system>-<hash>`."""
        return RunFolder.of(Path(), self.identity).path.as_posix()

    def folder_in(self, runs_dir: Path) -> RunFolder:
        """A control's outputs are made anew on unpacking, so they are the user's own."""
        own = RunFolder.of(runs_dir, self.identity)
        return own if self.is_control else own.published_twin()

    def read_body(self) -> dict[str, Any]:
        path = rows_dir() / f"{self.place}.json.xz"
        try:
            return dict(json.loads(lzma.decompress(path.read_bytes())))
        except (lzma.LZMAError, ValueError) as error:
            raise BenchError(f"{path} is damaged; install paraphrase-bench again.") from error

    def write(self, body: dict[str, Any]) -> Path:
        text = json.dumps(body, separators=(",", ":"))
        with atomic_path(rows_dir() / f"{self.place}.json.xz") as temporary:
            temporary.write_bytes(lzma.compress(text.encode(), preset=9 | lzma.PRESET_EXTREME))
        header = rows_dir() / f"{self.place}.json"
        write_json(header, {"format": FORMAT, **asdict(self)})
        return header


def rows_dir() -> Path:
    return Path(os.environ.get("BENCH_PUBLISHED_DIR") or _SHIPPED)


def published_rows() -> list[PublishedRow]:
    rows = []
    for path in sorted(rows_dir().glob("*/*.json")):
        header = read_versioned(path, FORMAT)
        del header["format"]
        rows.append(PublishedRow(**header))
    return rows


def editor_for(examples: list[Example]) -> Editor:
    references = [reference for example in examples for reference in example.references]
    return Editor([*(example.source for example in examples), *references])


def settings_in(described: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments of a class, from its part of a configuration."""
    return {key: value for key, value in described.items() if key not in ("_target_", "name")}


def rebuild_task(config: Mapping[str, Any]) -> Task:
    return cast(Task, _rebuild(config["task"], bench.data))


def rebuild_system(config: Mapping[str, Any]) -> System:
    return cast(System, _rebuild(config["system"], bench.systems))


def _rebuild(described: Mapping[str, Any], package: ModuleType) -> Component:
    """By the name of its class, so that modules may move and none is imported on a file's word."""
    kind = getattr(package, described["_target_"].rpartition(".")[2], None)
    if not (isinstance(kind, type) and issubclass(kind, Component)):
        raise BenchError(f"{described['_target_']} is not part of paraphrase-bench.")
    component = kind(**settings_in(described))
    component.name = described["name"]
    return component
