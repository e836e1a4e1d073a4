"""The published rows, and their files: a header to read, and a compressed body."""

import json
import lzma
import os
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType
from typing import Any, Literal, cast

import bench.data
import bench.systems
from bench.core.component import Component
from bench.core.errors import BenchError
from bench.core.storage import atomic_path, safe_name
from bench.core.stored import Damaged, Stored, plain, read, write
from bench.data import Task
from bench.store.bulk import parse_large
from bench.store.folder import RunFolder
from bench.store.identity import (
    Described,
    Identity,
    Manifest,
    Method,
    RunConfig,
    class_key,
    our_class,
    settings_in,
    with_defaults,
)
from bench.store.scores import RowStatistics, RowSummary
from bench.store.status import Provenance, Status
from bench.systems import System

_SHIPPED = Path(__file__).parents[1] / "published" / "rows"


class PackedRecord(Stored):
    """Its texts are edits of the data set's."""

    texts: list[list[str | list[int] | int]]
    scores: list[int | float | None]
    details: Any
    error: Any


class Body(Stored):
    records: list[PackedRecord]  # None of a control's.
    remarks: dict[int, str]
    scores: dict[int, dict[str, RowSummary]]  # By n, then by selection.
    statistics: dict[int, dict[str, RowStatistics]]


class PublishedRow(Provenance):
    format: Literal[1]
    manifest: Manifest
    config: RunConfig
    status: Status

    @property
    def identity(self) -> Identity:
        return self.manifest.identity

    @property
    def method(self) -> Method:
        return self.identity.but(given=with_recipes(self.identity.given, self.recipes))

    def folder_in(self, runs_dir: Path) -> RunFolder:
        """A control's outputs are made anew on unpacking, so they are the user's own."""
        own = RunFolder(runs_dir / self.identity.place)
        return own if self.manifest.control else own.published_twin()

    @property
    def body_path(self) -> Path:
        return rows_dir() / f"{self.identity.place}.json.xz"

    def read_body(self) -> Body:
        path = self.body_path
        try:
            return parse_large(lzma.decompress(path.read_bytes()), Body, path)
        except (lzma.LZMAError, Damaged) as error:
            raise Damaged(f"{path} is damaged; install paraphrase-bench again.") from error

    def write(self, body: Body) -> Path:
        text = json.dumps(plain(body), separators=(",", ":"))
        header = rows_dir() / f"{self.identity.place}.json"
        with atomic_path(self.body_path) as temporary:
            temporary.write_bytes(lzma.compress(text.encode(), preset=9 | lzma.PRESET_EXTREME))
        write(header, self)
        return header


def rows_dir() -> Path:
    return Path(os.environ.get("BENCH_PUBLISHED_DIR") or _SHIPPED)


def published_rows(task: str | None = None) -> list[PublishedRow]:
    paths = rows_dir().glob(f"{'*' if task is None else safe_name(task)}/*.json")
    return [read(path, PublishedRow) for path in sorted(paths)]


def is_published(identity: Identity) -> bool:
    return (rows_dir() / f"{identity.place}.json").is_file()


def with_recipes(given: Mapping[str, Any], recipes: Mapping[str, Described]) -> dict[str, Any]:
    """A trained model counts by its recipe. There, a null may be newer than a published row."""

    def essentials(part: Any) -> Any:
        if not isinstance(part, dict):
            return part
        kept = {k: v for k, v in part.items() if k != "checkpoint_every" and v is not None}
        return {k: class_key(v) if k == "_target_" else essentials(v) for k, v in kept.items()}

    return {**given, **{setting: essentials(recipe) for setting, recipe in recipes.items()}}


def rebuild_task(config: RunConfig) -> Task:
    return cast(Task, _rebuild(config.task, bench.data))


def rebuild_system(config: RunConfig) -> System:
    return cast(System, _rebuild(config.system, bench.systems))


def _rebuild(described: Described, package: ModuleType) -> Component:
    target, settings = described.get("_target_"), settings_in(described)
    if not (kind := our_class(target, package)) or with_defaults(kind, settings) is None:
        raise BenchError(f"{target}, with these settings, is not part of paraphrase-bench.")
    component = kind(**settings)
    component.name = described.get("name", component.name)
    return component
