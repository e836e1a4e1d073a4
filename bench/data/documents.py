"""Opening a file of sources or outputs as lines, JSON values or a table, whichever it holds."""

import ast
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.data.spreadsheet import ZIP_MAGIC, workbook_as_csv
from bench.data.table import column_key, either, find_headers
from bench.data.text import decode, format_suffix, json_values, read_bytes, split_lines
from bench.errors import BenchError, require_choice

MAX_CHARACTERS = 10_000  # In one text. Several metrics take quadratic time.

_FORMATS = ("auto", "text", "jsonl", "csv", "tsv")
_SUFFIXES = {"jsonl": "jsonl", "ndjson": "jsonl", "json": "jsonl", "csv": "csv", "tsv": "tsv"}
_JSON_START = re.compile(r'\s*(\{\s*["\']|\[\s*(["\'{[\]]|null))')


@dataclass(frozen=True)
class Document:
    name: str
    form: str  # "text", "jsonl" or "table"
    text: str

    def json_values(self) -> list[tuple[str, Any]]:
        """Each value with its place: one a line, or the items of a `.json` file's one list."""
        is_whole = (
            format_suffix(Path(self.name)) == "json" or len(split_lines(self.text.strip())) > 1
        )
        if is_whole and self.text.lstrip().startswith("["):
            with suppress(ValueError, RecursionError):
                items = enumerate(json.loads(self.text), start=1)
                return [(f"{self.name}, item {number}", item) for number, item in items]
        return [(f"{self.name}, line {n}", value) for n, value in json_values(self.text, self.name)]


def open_document(path: Path, form: str, landmarks: Sequence[str], setting: str) -> Document:
    """`landmarks` are column names that mark a table; `setting` is where the user sets `form`."""
    require_choice("format", form, _FORMATS)
    name, data = str(path), read_bytes(path)
    if data.startswith(ZIP_MAGIC):
        return Document(name, "table", workbook_as_csv(data, name, landmarks))
    text = decode(data, name)
    if form == "auto":
        form = _SUFFIXES.get(format_suffix(path)) or _guess(text, landmarks)
        if form in ("csv", "tsv") and not find_headers(text, landmarks):
            raise BenchError(
                f"{name} looks like a table, but has no header with a column called "
                f"{either(landmarks)}. Add one; if each line is one text, set {setting}=text."
            )
    return Document(name, "table" if form in ("csv", "tsv") else form, text)


def as_text(value: object, place: str) -> str:
    """A field's text without the spaces around it. Nothing else is changed."""
    if not isinstance(value, str | None):
        raise BenchError(f"{place}: expected text, and found {json.dumps(value)[:40]}.")
    text = (value or "").strip()
    if len(text) > MAX_CHARACTERS:
        raise BenchError(
            f"{place}: a text has {len(text):,} characters, over the limit of {MAX_CHARACTERS:,}."
        )
    if re.search("[\ud800-\udfff]", text):
        raise BenchError(f"{place}: a text holds half of a Unicode surrogate pair.")
    return text


def as_list(cell: str) -> list[str]:
    """The texts of a table's cell: a data frame saves a list of them as `['a', 'b']`."""
    if re.fullmatch(r"\s*\[\s*(['\"].*['\"]\s*)?\]\s*", cell, re.DOTALL):
        with suppress(ValueError):
            return _texts_only(json.loads(cell))
        # NumPy leaves out the commas, and Python would then join the texts into one.
        with suppress(ValueError, SyntaxError, RecursionError, MemoryError):
            literals = re.findall(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""", cell)
            ast.literal_eval(cell.strip())
            return _texts_only([ast.literal_eval(literal) for literal in literals])
    return [cell]


def fields_of(record: dict[str, Any], place: str) -> dict[str, Any]:
    """A JSON object by keys like a table's, so that their case does not matter."""
    fields = {column_key(key): value for key, value in record.items()}
    if len(fields) < len(record):
        raise BenchError(f"{place}: two fields differ only in case or spaces.")
    return fields


def _texts_only(values: list[Any]) -> list[str]:
    if not all(isinstance(value, str) for value in values):
        raise ValueError("not a list of texts")
    return values


def _guess(text: str, landmarks: Sequence[str]) -> str:
    """Scoring JSON or a table as if it were sentences would give a number, and a wrong one."""
    lines = [line for line in split_lines(text[: 2**20]) if line.strip()]
    if _JSON_START.match(text) and lines[0].rstrip()[-1] in "[]{},":
        return "jsonl"
    # Among sentences, a line may start with "Source, ..."; a header has only short names.
    for _, header in find_headers(text, landmarks).values():
        if all(len(cell.split()) <= 3 and cell.strip()[-1:] not in [*".?!"] for cell in header):
            return "csv"
    return "tsv" if 2 * sum("\t" in line.strip() for line in lines) > max(len(lines), 1) else "text"
