"""A user's file of texts to paraphrase, and the same file with the paraphrases added."""

import csv
import io
import json
import logging
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from contextlib import suppress

from bench.data.table import as_text_cell, column_key, find_headers, first_rows, read_table
from bench.data.text import FORMATS, json_records, split_lines
from bench.errors import BenchError, require_choice

log = logging.getLogger(__name__)

Paraphrases = Sequence[tuple[str, float | None]]

_SUFFIXES = {"txt": "text", "jsonl": "jsonl", "ndjson": "jsonl", "csv": "csv", "tsv": "tsv"}
_SEPARATORS = {"csv": ",", "tsv": "\t"}
_DEFAULT_FIELDS = ("source", "text")


class UserText(ABC):
    """All of it is read and checked before the first paraphrase is made."""

    sources: list[str]
    lines: list[int]  # Where each source is in the file.
    heading = ""  # What the output starts with.

    @abstractmethod
    def render(self, index: int, paraphrases: Paraphrases) -> str:
        """The output for one source, with its line ending."""


class _Lines(UserText):
    def __init__(self, text: str, n: int) -> None:
        self.sources, self._n = split_lines(text), n
        self.lines = list(range(1, len(self.sources) + 1))

    def render(self, index: int, paraphrases: Paraphrases) -> str:
        if self._n > 1:
            return _json_line({"source": self.sources[index]}, paraphrases)
        return " ".join(split_lines(paraphrases[0][0] if paraphrases else "")) + "\n"


class _JsonLines(UserText):
    def __init__(self, text: str, name: str, fields: Sequence[str]) -> None:
        numbered = list(json_records(text, name))
        self.lines, self._records = [n for n, _ in numbered], [record for _, record in numbered]
        # One field for the whole file, so that a record which lacks it is noticed.
        field = _choose_field(fields, (key for record in self._records for key in record), name)
        self.sources = []
        for line, record in numbered:
            found = [v for key, v in record.items() if column_key(key) == column_key(field)]
            if len(found) != 1 or not isinstance(found[0], str | None):
                raise BenchError(
                    f"{name}, line {line}: expected text in one field called {field}. "
                    "Name another with field=."
                )
            if "paraphrases" in record:
                raise BenchError(f"{name}, line {line}: it already has a field 'paraphrases'.")
            self.sources.append(found[0] or "")

    def render(self, index: int, paraphrases: Paraphrases) -> str:
        return _json_line(self._records[index], paraphrases)


class _Rows(UserText):
    def __init__(self, text: str, name: str, form: str, fields: Sequence[str], n: int) -> None:
        self._table = table = read_table(text, name, fields)
        column = table.column(_choose_field(fields, table.header, name)) or 0
        self._delimiter = table.delimiter if len(table.header) > 1 else _SEPARATORS[form]
        self.sources, self.lines = [row[column] for row in table.rows], table.lines
        ends = [f"_{rank}" for rank in range(1, n + 1)] if n > 1 else [""]
        self._added = [kind + end for end in ends for kind in ("paraphrase", "paraphrase_score")]
        if taken := [added for added in self._added if table.column(added) is not None]:
            raise BenchError(f"{name} already has a column '{taken[0]}'.")
        self.heading = self._line(table.header + self._added)

    def render(self, index: int, paraphrases: Paraphrases) -> str:
        cells = [cell for text, score in paraphrases for cell in (as_text_cell(text), score)]
        padding = [None] * (len(self._added) - len(cells))
        return self._line([*self._table.rows[index], *cells, *padding])

    def _line(self, cells: Sequence[object]) -> str:
        if not self._table.quoted:
            texts = ("" if cell is None else re.sub(r"[\t\r\n]", " ", str(cell)) for cell in cells)
            return "\t".join(texts) + "\n"
        line = io.StringIO()
        csv.writer(line, delimiter=self._delimiter, lineterminator="\n").writerow(cells)
        return line.getvalue()


def parse_user_text(
    text: str, name: str, suffix: str, form: str, field: str | None, n: int
) -> UserText:
    """`form` is one of `FORMATS`; `auto` goes by the file's suffix, or else by its content."""
    require_choice("format", form, FORMATS)
    fields = _DEFAULT_FIELDS if field is None else (field,)
    if form == "auto":
        form = _SUFFIXES.get(suffix) or _guess_format(text, fields, named=field is not None)
    if form == "text" and field is not None:
        raise BenchError(f"field={field} needs JSON lines or a table, but {name} is read as text.")
    if form == "text":
        return _Lines(text, n)
    return _JsonLines(text, name, fields) if form == "jsonl" else _Rows(text, name, form, fields, n)


def _choose_field(fields: Sequence[str], present: Iterable[str], name: str) -> str:
    keys = set(map(column_key, present))
    found = [field for field in fields if column_key(field) in keys]
    if len(found) > 1:
        raise BenchError(f"{name} has both {' and '.join(found)}. Choose one with field=.")
    return found[0] if found else " or ".join(fields)


def _guess_format(text: str, fields: Sequence[str], named: bool) -> str:
    first_line = split_lines(text.lstrip()[: 2**20] + "\n")[0]
    with suppress(ValueError, RecursionError):
        if isinstance(json.loads(first_line), dict):
            return "jsonl"
    if first_line.strip() in ("[", "{") or first_line.startswith(('[{"', '{"')):
        return "jsonl"  # JSON of another shape: refuse it, rather than paraphrase its brackets.
    if named:
        return "csv"
    tops, headers = first_rows(text), find_headers(text, fields)
    if any(_looks_like_a_table(tops[delimiter][row:]) for delimiter, (row, _) in headers.items()):
        return "csv"
    if headers or any(map(_looks_like_a_table, tops.values())):
        log.warning("Reading the input as one text a line. If it is a table, set field=.")
    return "text"


def _looks_like_a_table(rows: list[list[str]]) -> bool:
    """Tells `id,text,label` above its rows from `Call, text, or write` among sentences."""
    rows = [row for row in rows if row]
    if len(rows) < 2 or len(rows[0]) < 2:
        return False
    is_prose = any(cell.rstrip()[-1:] in [*".?!"] or len(cell.split()) > 4 for cell in rows[0])
    as_wide = [len(row) == len(rows[0]) for row in rows[1:]]
    return not is_prose and 2 * sum(as_wide) >= len(as_wide)


def _json_line(record: dict[str, object], paraphrases: Paraphrases) -> str:
    added = [{"text": text, "score": score} for text, score in paraphrases]
    return json.dumps({**record, "paraphrases": added}, ensure_ascii=False) + "\n"
