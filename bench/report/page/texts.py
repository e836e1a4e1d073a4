"""What the page shows of each example: its texts, and each output with its scores."""

import base64
import gzip
import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

from pydantic_core import PydanticSerializationError, to_json

from bench.core.stored import passing_over
from bench.report.listed import LeaderboardRow
from bench.report.rows import StoredRow, rows_by_folder
from bench.store.folder import RunFolder, scored_folders
from bench.store.shares import in_shares


class _Packed(NamedTuple):
    outputs: dict[tuple[str, int], str]  # By selection and n.
    details: str | None


class Texts:
    """A folder's candidates may be large, so they are packed as soon as they are read."""

    def __init__(self) -> None:
        self._folders: dict[RunFolder, _Packed] = {}
        self._examples: dict[str, list[Any]] = {}  # By the hash of their split.

    def read(self, root: Path) -> list[StoredRow]:
        """The rows for the leaderboard. Their texts are taken with them, in one pass."""
        shares = in_shares(self._read_share, scored_folders(root))
        for _, texts in shares:
            self._folders |= texts._folders
            for data, examples in texts._examples.items():
                self._examples[data] = max(self._examples.get(data, []), examples, key=len)
        return [row for rows, _ in shares for row in rows]

    @classmethod
    def _read_share(cls, folders: Sequence[RunFolder]) -> tuple[list[StoredRow], Self]:
        found, texts = [], cls()
        for rows in rows_by_folder(folders):
            found += rows
            texts._take(rows)
        return found, texts

    def _take(self, rows: list[StoredRow]) -> None:
        """`rows` are all those of one folder."""
        longest = max(rows, key=lambda row: row.n)
        with passing_over(f"The page lacks the outputs of {longest.folder.path}"):
            stored, data = longest.records(), longest.identity.data
            records = [stored[index] for index in range(longest.n)]
            if len(records) > len(self._examples.get(data, [])):
                self._examples[data] = [[r.id, r.source, r.references] for r in records]
            outputs = {(row.selection, row.n): pack(row.outputs(stored)) for row in rows}
            details = [{"error": r.error} if r.error else r.details for r in records]
            packed = _Packed(outputs, pack(details) if any(details) else None)
            self._folders[longest.folder] = packed

    def pieces(
        self, folder: RunFolder, run: int, rows: Mapping[int, LeaderboardRow]
    ) -> Iterator[tuple[str, str]]:
        """By name. `run` and the keys of `rows` are their numbers on the page."""
        if not (packed := self._folders.get(folder)):
            return
        for number, row in rows.items():
            yield f"outputs-{number}", packed.outputs[row.stored.selection, row.stored.n]
            scores, reasons = row.per_example()
            yield f"scores-{number}", pack(scores)
            if any(reasons):
                yield f"reasons-{number}", pack(reasons)
        if packed.details:
            yield f"details-{run}", packed.details

    def examples(self) -> Iterator[tuple[str, str]]:
        return ((f"examples-{data}", pack(each)) for data, each in sorted(self._examples.items()))


def pack(value: Any) -> str:
    """In Base64, a user's text cannot be taken for markup."""
    try:
        text = to_json(value)
    except PydanticSerializationError:  # It is the faster, but refuses a lone surrogate.
        text = json.dumps(value).encode()
    return base64.b64encode(gzip.compress(text, 1, mtime=0)).decode()
