"""A run folder. `docs/runs.md` describes its files; a change must keep old ones opening."""

import logging
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, ClassVar, TypeVar

import yaml

from bench.core.errors import BenchError
from bench.core.storage import atomic_path, naming, safe_name, write_text
from bench.core.stored import Damaged, plain, read, read_bytes, read_if_there, write
from bench.data import Example
from bench.store.bulk import parse_large
from bench.store.first_rules import todays_rows
from bench.store.identity import Manifest, RunConfig
from bench.store.records import Record, parse_record
from bench.store.scores import Row, RowStatistics, RowSummary
from bench.store.status import Publication, Status

log = logging.getLogger(__name__)

AnyRow = TypeVar("AnyRow", bound=Row)

_RECORDS = "candidates.jsonl"
_SUBFOLDERS: dict[type, str] = {RowSummary: "scores", RowStatistics: "statistics"}


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @property
    def place(self) -> str:
        """`<task>/<run>`."""
        return "/".join(self.path.parts[-2:])

    def published_twin(self) -> "RunFolder":
        """Where the suite's own outputs for this identity are unpacked, apart from a user's."""
        return RunFolder(self.path.with_name(f"{self.path.name}-published"))

    def exists(self) -> bool:
        return (self.path / "run.json").is_file()

    def shard(self, shard: int, shards: int) -> "RunFolder":
        """Where one job of a sharded run keeps its candidates and status until it ends."""
        return RunFolder(self.path / "shards" / f"{shard}-of-{shards}")

    def shards(self) -> list["RunFolder"]:
        return [RunFolder(path.parent) for path in sorted(self.path.glob("shards/*/status.json"))]

    def clear(self) -> None:
        """For a shard. Its lock stays, since another process may be waiting on it."""
        for name in (_RECORDS, "status.json"):
            (self.path / name).unlink(missing_ok=True)

    def read_manifest(self) -> Manifest:
        return read(self.path / "run.json", Manifest)

    def read_config(self) -> RunConfig:
        return read(self.path / "config.yaml", RunConfig)

    def write_manifest(self, manifest: Manifest, config: RunConfig) -> None:
        if self.exists():
            self._require_class(str(manifest.settings.get("_target_")))
        write(self.path / "run.json", manifest)
        text = yaml.safe_dump(plain(config), sort_keys=False, allow_unicode=True)
        write_text(self.path / "config.yaml", text)

    def read_publication(self) -> Publication | None:
        """None for a user's own run."""
        return read_if_there(self.path / "published.json", Publication)

    def count_published(self) -> int:
        return publication.examples if (publication := self.read_publication()) else 0

    def write_publication(self, publication: Publication) -> None:
        write(self.path / "published.json", publication)

    def read_status(self) -> Status:
        return read_if_there(self.path / "status.json", Status) or Status()

    def read_status_with_shards(self) -> Status:
        return self.read_status().plus(*(part.read_status() for part in self.shards()))

    def write_status(self, status: Status) -> None:
        write(self.path / "status.json", status)

    def recover_records(self, examples: Sequence[Example] = ()) -> dict[int, Record]:
        """The stored records by index, without what a kill left half-written, and without any
        that is not of its place in `examples`.

        Only the holder of the folder's lock may call this.
        """
        for leftover in [*self.path.glob(".*.part"), *self.path.glob("*/.*.part")]:  # No shard's.
            leftover.unlink()
        lines, path, records = self._record_lines(), self.path / _RECORDS, {}
        for number, line in enumerate(lines, start=1):
            if not (record := parse_record(line, path, number)):
                log.warning("%s, line %d is incomplete; that example is redone.", path, number)
            elif examples and not record.is_of(examples):
                log.warning("%s, line %d is another example's; it is redone.", path, number)
            else:
                records[record.index] = record
        if len(records) < len(lines) or (lines and not lines[-1].endswith(b"\n")):
            self.rewrite_records(records.values())
        return records

    def read_records(self) -> dict[int, Record]:
        """The whole ones, by index. It changes nothing, so a job may be writing the next."""
        path = self.path / _RECORDS
        return dict(_parse_records(read_bytes(path) or b"", path))

    def read_records_with_shards(self) -> dict[int, Record]:
        # Shards first: the run takes in a shard's records before it clears them.
        found = [*(part.read_records() for part in self.shards()), self.read_records()]
        ordered = sorted((r for each in found for r in each.values()), key=lambda r: not r.retry)
        return {record.index: record for record in ordered}

    def count_records(self) -> int:
        """Without parsing them."""
        with suppress(Damaged):
            return len(self._record_lines())
        return 0

    def append_records(self, records: Iterable[Record]) -> None:
        with naming(path := self.path / _RECORDS), path.open("ab") as file:
            file.write(b"".join(record.to_line() for record in records))

    def rewrite_records(self, records: Iterable[Record]) -> None:
        ordered = sorted(records, key=lambda record: record.index)
        with atomic_path(self.path / _RECORDS) as temporary:
            temporary.write_bytes(b"".join(record.to_line() for record in ordered))

    def take_records(
        self, stored: Mapping[int, Record], offered: Mapping[int, Record]
    ) -> dict[int, Record]:
        """Store those that are new or that mend a crash, and return them."""
        new = {
            index: record
            for index, record in offered.items()
            if index not in stored or (stored[index].retry and not record.retry)
        }
        if mended := new.keys() & stored.keys():
            self.drop_scores(min(mended))
        if new:
            self.rewrite_records({**stored, **new}.values())
        return new

    def scored_sizes(self) -> list[int]:
        return _sizes(self.path / "scores")

    def read_scores(self, n: int) -> dict[str, RowSummary]:
        """By selection."""
        return self._read_rows(RowSummary, n)

    def read_statistics(self, n: int) -> dict[str, RowStatistics]:
        return self._read_rows(RowStatistics, n)

    def read_statistics_to_aggregate(self, n: int) -> dict[str, RowStatistics]:
        """It reads no outputs, so under the first rules it vouches for none: all count as `old`."""
        return todays_rows(self._rows_as_stored(RowStatistics, n), (), {})

    def statistics_stamp(self, n: int) -> object:
        """It changes whenever they do."""
        return _stamp(self._rows_path(RowStatistics, n))

    def all_scores(self) -> list[tuple[str, RowSummary]]:
        """The rows of every n that was scored, each after its selection."""
        return [row for n in self.scored_sizes() for row in self.read_scores(n).items()]

    def has_old_scores(self) -> bool:
        return any(summary.old_columns for _, summary in self.all_scores())

    def add_rows(
        self, n: int, scores: Mapping[str, RowSummary], statistics: Mapping[str, RowStatistics]
    ) -> None:
        """Scores last, so that every stored score has its statistics."""
        self._add_rows(RowStatistics, n, statistics)
        self._add_rows(RowSummary, n, scores)

    def drop_scores(self, index: int) -> None:
        """Forget the scores that cover an example whose outputs are about to change."""
        for n in {n for name in _SUBFOLDERS.values() for n in _sizes(self.path / name)}:
            if n > index:
                self.drop_size(n)

    def drop_size(self, n: int) -> None:
        for kind in _SUBFOLDERS:
            self._rows_path(kind, n).unlink(missing_ok=True)

    def _rows_path(self, kind: type, n: int) -> Path:
        return self.path / _SUBFOLDERS[kind] / f"n{n}.json"

    def _rows_as_stored(self, kind: type[AnyRow], n: int) -> dict[str, AnyRow]:
        content = read_bytes(path := self._rows_path(kind, n))
        return {} if content is None else dict(_parse_rows(content, kind, path))

    def _read_rows(self, kind: type[AnyRow], n: int) -> dict[str, AnyRow]:
        """A file of the first rules itself changes only when something is next stored in it."""
        rows = self._rows_as_stored(kind, n)
        if all(row.rules for row in rows.values()):
            return rows
        paths = [self.path / _RECORDS, *(self._rows_path(each, n) for each in _SUBFOLDERS)]
        return dict(self._remembered[kind](self, kind, n, tuple(map(_stamp, paths))))

    def _migrated(self, kind: type[AnyRow], n: int, stamps: object) -> dict[str, AnyRow]:
        """It reads every output, so it is done once for as long as the files' `stamps` hold."""
        statistics = self._rows_as_stored(RowStatistics, n).values()
        return todays_rows(self._rows_as_stored(kind, n), statistics, self.read_records())

    # Each job of a sweep reads every folder's scores. Statistics are too large to keep as many.
    _remembered: ClassVar[dict[type, Callable[..., dict[str, Any]]]] = {
        RowSummary: lru_cache(maxsize=4096)(_migrated),
        RowStatistics: lru_cache(maxsize=16)(_migrated),
    }

    def _add_rows(self, kind: type[AnyRow], n: int, rows: Mapping[str, AnyRow]) -> None:
        stored = self._read_rows(kind, n)
        stored |= {selection: row.after(stored.get(selection)) for selection, row in rows.items()}
        if not stored or stored != self._rows_as_stored(kind, n):
            write(self._rows_path(kind, n), stored, indent=1 if kind is RowSummary else None)

    def _require_class(self, target: str) -> None:
        """The hash has only a class's own name. Ours may move, and a script's is unknown."""
        stored = str(self.read_manifest().settings.get("_target_", target))
        packages = {each.partition(".")[0] for each in (stored, target)}
        if stored != target and packages != {"bench"} and "__main__" not in packages:
            raise BenchError(
                f"{self.path} holds the outputs of {stored}, not of {target}. Give the new system "
                "another name or revision. If the class has only moved, correct it in run.json."
            )

    def _record_lines(self) -> list[bytes]:
        return (read_bytes(self.path / _RECORDS) or b"").splitlines(keepends=True)


def scored_folders(root: Path) -> list[RunFolder]:
    return [RunFolder(path.parent) for path in sorted(root.glob("*/*/scores"))]


def runs_of(root: Path, system: str, task: str | None) -> Iterator[tuple[RunFolder, Manifest]]:
    """The stored runs with these names. Whoever else reads a damaged one names it."""
    tasks = "[!.]*" if task is None else safe_name(task)
    for path in sorted(root.glob(f"{tasks}/{safe_name(system)}-*/run.json")):
        with suppress(Damaged):
            if (manifest := read(path, Manifest)).identity.system == system:
                yield RunFolder(path.parent), manifest


@lru_cache(maxsize=1)
def _parse_records(content: bytes, path: Path) -> dict[int, Record]:
    """Each of a folder's rows asks for them in turn."""
    lines = enumerate(content.splitlines(), start=1)
    records = (parse_record(line, path, number) for number, line in lines)
    return {record.index: record for record in records if record}


@lru_cache(maxsize=4)
def _parse_rows(content: bytes, kind: type[AnyRow], path: Path) -> dict[str, AnyRow]:
    """Scoring reads one file again for each metric and selection, and parsing it is slow."""
    return parse_large(content, dict[str, kind], path)  # type: ignore[valid-type]


def _sizes(folder: Path) -> list[int]:
    names = (re.fullmatch(r"n([1-9][0-9]*)\.json", path.name) for path in folder.glob("*"))
    return sorted(int(name[1]) for name in names if name)


def _stamp(path: Path) -> object:
    with suppress(OSError):
        stat = path.stat()
        return stat.st_dev, stat.st_ino, stat.st_size, stat.st_mtime_ns
    return None
