"""The files of a run folder. `docs/runs.md` describes them; a change must keep old ones opening."""

import json
import logging
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import yaml

from bench.core.errors import BenchError
from bench.core.storage import (
    atomic_path,
    hash_json,
    naming,
    read_json,
    read_versioned,
    safe_name,
    write_json,
    write_text,
)
from bench.data import Example
from bench.old_scores import Scored, is_of_first_rules, todays_row, todays_selection

log = logging.getLogger(__name__)

FORMAT = 1
_PUBLISHED = "-published"
_ROW_KEYS = {
    "scores": ("system", "n", "outputs_sha256", "metrics"),
    "statistics": ("outputs_sha256", "choices", "metrics"),
}
#: The parts of a row that have an entry for each of its columns.
BY_COLUMN = ("metrics", "signatures", "old")
#: What reading a damaged or hand-edited folder can raise, besides `BenchError`.
DAMAGE = (OSError, LookupError, TypeError, ValueError, AttributeError)


@dataclass(frozen=True)
class Record:
    """One line of `candidates.jsonl`: an example, and what the system made of it."""

    index: int  # In the split.
    id: str
    source: str
    references: list[str]
    candidates: list[dict[str, Any]] = field(default_factory=list)  # {text, score}, best first
    details: dict[str, Any] = field(default_factory=dict)
    error: str | None = None
    retry: bool = False

    @property
    def texts(self) -> list[str]:
        return [candidate["text"] for candidate in self.candidates]

    def is_of(self, examples: Sequence[Example]) -> bool:
        if not 0 <= self.index < len(examples):
            return False
        return (self.id, self.source) == (examples[self.index].id, examples[self.index].source)

    def to_line(self) -> bytes:
        # A lone surrogate becomes the JSON escape for itself.
        line = json.dumps(asdict(self), ensure_ascii=False) + "\n"
        return line.encode("utf-8", "backslashreplace")


def chosen_outputs(records: Mapping[int, Record], choices: Sequence[int | None]) -> list[str]:
    return [
        "" if rank is None else records[index].texts[rank] for index, rank in enumerate(choices)
    ]


def scored_outputs(records: Mapping[int, Record], statistics: dict[str, Any]) -> list[str]:
    """Those that a row of statistics was measured on; none if the candidates have changed."""
    try:
        outputs = chosen_outputs(records, statistics["choices"])
    except LookupError:
        return []
    return outputs if hash_json(outputs) == statistics["outputs_sha256"] else []


def _joined(key: str, kept: dict[str, Any], row: dict[str, Any]) -> dict[str, Any]:
    """A column that `row` has takes nothing over from the row that it replaces."""
    new, joined = row.get(key, {}), kept.get(key, {}) | row.get(key, {})
    return {c: each for c, each in joined.items() if c in new or c not in row["metrics"]}


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @classmethod
    def of(cls, runs_dir: Path, identity: dict[str, Any]) -> "RunFolder":
        """The same identity always finds the same folder."""
        name = f"{safe_name(identity['system'])}-{hash_json(identity)[:10]}"
        return cls(runs_dir / safe_name(identity["task"]) / name)

    @property
    def place(self) -> str:
        """`<task>/<run>`."""
        return "/".join(self.path.parts[-2:])

    def published_twin(self) -> "RunFolder":
        """Where the suite's own outputs for this identity are unpacked, apart from a user's."""
        return RunFolder(self.path.with_name(self.path.name + _PUBLISHED))

    def exists(self) -> bool:
        return (self.path / "run.json").is_file()

    def shard(self, shard: int, shards: int) -> "RunFolder":
        """Where one job of a sharded run keeps its candidates and status until it ends."""
        return RunFolder(self.path / "shards" / f"{shard}-of-{shards}")

    def shards(self) -> list["RunFolder"]:
        return [RunFolder(path.parent) for path in sorted(self.path.glob("shards/*/status.json"))]

    def clear(self) -> None:
        """For a shard. Its lock stays, since another process may be waiting on it."""
        for name in ("candidates.jsonl", "status.json"):
            (self.path / name).unlink(missing_ok=True)

    def write_manifest(
        self, identity: dict[str, Any], config: dict[str, Any], about: dict[str, Any] | None = None
    ) -> None:
        if self.exists():
            self._require_class(config["system"].get("_target_"))
        manifest = {"format": FORMAT, "identity": identity, "settings": config["system"]}
        write_json(self.path / "run.json", manifest | (about or {}))
        text = yaml.safe_dump(config, sort_keys=False, allow_unicode=True)
        write_text(self.path / "config.yaml", text)

    def read_manifest(self) -> dict[str, Any]:
        return read_versioned(self.path / "run.json", FORMAT)

    def read_config(self) -> dict[str, Any]:
        """That of the last command."""
        return dict(yaml.safe_load((self.path / "config.yaml").read_bytes()))

    def read_publication(self) -> dict[str, Any]:
        """How the suite made its first `examples` outputs. Empty for a user's own run."""
        return self._read("published.json", optional=True)

    def write_publication(self, publication: dict[str, Any]) -> None:
        write_json(self.path / "published.json", publication)

    def read_status(self) -> dict[str, Any]:
        return self._read("status.json", optional=True)

    def write_status(self, status: dict[str, Any]) -> None:
        write_json(self.path / "status.json", status)

    def recover_records(self, examples: Sequence[Example] = ()) -> dict[int, Record]:
        """The stored records by index, without what a kill left half-written, and without any
        that is not of its place in `examples`.

        Only the holder of the folder's lock may call this.
        """
        for leftover in [*self.path.glob(".*.part"), *self.path.glob("*/.*.part")]:  # No shard's.
            leftover.unlink()
        lines = self._record_lines()
        records = self._parse_records(lines, examples)
        if len(records) < len(lines) or (lines and not lines[-1].endswith(b"\n")):
            self.rewrite_records(records.values())
        return records

    def read_records(self) -> dict[int, Record]:
        """The stored records by index. It changes nothing, so it needs no lock."""
        lines = self._record_lines()
        with suppress(ValueError):
            json.loads(lines[-1] if lines else "")
            return self._parse_records(lines)
        return self._parse_records(lines[:-1])  # A job may be writing the last line.

    def read_records_with_shards(self) -> dict[int, Record]:
        """Like `read_records`, with what the shards have made so far."""
        # Shards first: the run takes in a shard's records before it clears them.
        found = [*(part.read_records() for part in self.shards()), self.read_records()]
        ordered = sorted((r for each in found for r in each.values()), key=lambda r: not r.retry)
        return {record.index: record for record in ordered}

    def append_records(self, records: Iterable[Record]) -> None:
        with naming(path := self.path / "candidates.jsonl"), path.open("ab") as file:
            file.write(b"".join(record.to_line() for record in records))

    def rewrite_records(self, records: Iterable[Record]) -> None:
        ordered = sorted(records, key=lambda record: record.index)
        with atomic_path(self.path / "candidates.jsonl") as temporary:
            temporary.write_bytes(b"".join(record.to_line() for record in ordered))

    def read_scores(self) -> list[tuple[str, dict[str, Any]]]:
        """The rows of every n that was scored, each after its selection."""
        return [row for n in self.scored_sizes() for row in self.read_rows("scores", n).items()]

    def scored_sizes(self) -> list[int]:
        return sorted(int(path.stem[1:]) for path in self.path.glob("scores/n*.json"))

    def read_rows(self, kind: str, n: int) -> dict[str, Any]:
        """`<kind>/n<n>.json` by selection, or nothing."""
        rows = self._read(name := f"{kind}/n{n}.json", optional=True)
        for row in rows.values():
            if lacking := [key for key in _ROW_KEYS[kind] if key not in row]:
                raise BenchError(
                    f"{self.path / name} is damaged: it lacks '{lacking[0]}'. Delete it, and run "
                    "its command again."
                )
        return self._migrate(kind, n, rows) if any(map(is_of_first_rules, rows.values())) else rows

    def count_records(self) -> int:
        """Without parsing them."""
        return len(self._record_lines())

    def drop_scores(self, index: int) -> None:
        """Forget the scores that cover an example whose outputs are about to change."""
        for kind in ("scores", "statistics"):
            for path in self.path.glob(f"{kind}/n*.json"):
                if int(path.stem[1:]) > index:
                    path.unlink()

    def merge(self, kind: str, n: int, rows: dict[str, dict[str, Any]]) -> None:
        """Add rows to `<kind>/n<n>.json`, keeping other metrics of the very same outputs."""
        stored = self.read_rows(kind, n)
        for selection, row in rows.items():
            old = stored.get(selection, {})
            kept = old if old.get("outputs_sha256") == row["outputs_sha256"] else {}
            by_column = (key for key in BY_COLUMN if key in row or key in kept)
            stored[selection] = row | {key: _joined(key, kept, row) for key in by_column}
        write_json(self.path / f"{kind}/n{n}.json", stored, indent=1 if kind == "scores" else None)

    def _migrate(self, kind: str, n: int, rows: dict[str, Any]) -> dict[str, Any]:
        """The file itself changes only when something is next stored in it."""
        records, migrated = self.read_records(), {}
        statistics = self._read(f"statistics/n{n}.json", True) if kind == "scores" else rows
        by_outputs = {row.get("outputs_sha256"): row for row in statistics.values()}
        for key, row in rows.items():
            if not is_of_first_rules(row):
                migrated[key] = row
                continue
            outputs = scored_outputs(records, by_outputs.get(row["outputs_sha256"], {}))
            examples = [
                Scored(record.source, record.references, output, record.texts)
                for index, output in enumerate(outputs)
                if (record := records.get(index))
            ]
            known = examples if len(examples) == n else []
            migrated[todays_selection(key)] = todays_row(kind, row | {"n": n}, known)
        return migrated

    def _require_class(self, target: str) -> None:
        """The hash has only a class's own name. Ours may move, and a script's is unknown."""
        stored = self.read_manifest()["settings"].get("_target_", target)
        packages = {each.partition(".")[0] for each in (stored, target)}
        if stored != target and packages != {"bench"} and "__main__" not in packages:
            raise BenchError(
                f"{self.path} holds the outputs of {stored}, not of {target}. Give the new system "
                "another name or revision. If the class has only moved, correct it in run.json."
            )

    def _read(self, name: str, optional: bool = False) -> dict[str, Any]:
        try:
            return read_json(self.path / name)
        except FileNotFoundError:  # Not asked beforehand, since a shard may be cleared meanwhile.
            if optional:
                return {}
            raise

    def _record_lines(self) -> list[bytes]:
        try:
            return (self.path / "candidates.jsonl").read_bytes().splitlines(keepends=True)
        except FileNotFoundError:
            return []

    def _parse_records(
        self, lines: list[bytes], examples: Sequence[Example] = ()
    ) -> dict[int, Record]:
        path, records = self.path / "candidates.jsonl", {}
        for number, line in enumerate(lines, start=1):
            try:
                record = Record(**json.loads(line))
                if not all(isinstance(text, str) for text in record.texts):
                    raise TypeError
                if examples and not record.is_of(examples):
                    log.warning("%s, line %d is another example's; it is redone.", path, number)
                else:
                    records[record.index] = record
            except (TypeError, KeyError) as error:
                raise BenchError(
                    f"{path}, line {number} was edited, or is from a newer paraphrase-bench."
                ) from error
            except ValueError:
                log.warning("%s, line %d is incomplete; that example is redone.", path, number)
        return records
