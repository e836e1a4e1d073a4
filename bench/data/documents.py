"""Opening a file of sources or outputs as lines, JSON values or a table, whichever it holds."""

import ast
import json
import re
import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.data.spreadsheet import ZIP_MAGIC, workbook_as_csv
from bench.data.table import (
    Table,
    column_key,
    either,
    find_headers,
    first_rows,
    read_table,
    without_title,
)
from bench.data.text import FORMATS, decode, format_suffix, json_values, read_bytes, split_lines
from bench.errors import BenchError, require_choice

MAX_CHARACTERS = 10_000  # In one text. Several metrics take quadratic time.

_SUFFIXES = {"jsonl": "jsonl", "ndjson": "jsonl", "json": "jsonl", "csv": "csv", "tsv": "tsv"}
_JSON_START = re.compile(r'\s*(\{\s*["\']|\[\s*(["\'{[\]]|null))')
_CONTAINER = re.compile(r"[\[({].*['\"].*[\])}]", re.DOTALL)
_ITEM = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|\b(?:None|null|nan|NaN)\b""")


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

    def table(self, landmarks: Sequence[str]) -> Table:
        table = read_table(self.text, self.name, landmarks)
        names = list(map(column_key, table.header))
        for line, row in zip(table.lines, table.rows, strict=True):
            if (
                row[0].strip().casefold() == table.header[0].strip().casefold()
                and list(map(column_key, row)) == names
            ):
                raise BenchError(f"{self.name}, line {line} repeats the header. Remove it.")
            if table.delimiter == "\t" and any("\t" in cell and "\n" in cell for cell in row):
                raise BenchError(
                    f"{self.name}, line {line}: a quote has joined several rows into one. Give "
                    "every row all its tabs, or put each cell that holds a quote in quotes."
                )
        return table


def open_document(path: Path, form: str, landmarks: Sequence[str], setting: str | None) -> Document:
    """`landmarks` are column names that mark a table; a user sets `form` in `setting`."""
    require_choice("format", form, FORMATS)
    name, data = str(path), read_bytes(path)
    if data.startswith(ZIP_MAGIC):
        return Document(name, "table", workbook_as_csv(data, name, landmarks))
    text = decode(data, name)
    if form == "auto":
        form = _SUFFIXES.get(format_suffix(path)) or _guess(text, landmarks)
    if form in ("text", "jsonl"):
        return Document(name, form, text)
    if form == "unsure":
        raise BenchError(f"{name} may be a table or one text a line. Set {setting}=csv or text.")
    text = without_title(text, landmarks)
    if setting and not find_headers(text, landmarks):
        raise BenchError(
            f"{name} looks like a table, but has no header with a column called "
            f"{either(landmarks)}. Add one; if each line is one text, set {setting}=text."
        )
    return Document(name, "table", text)


def as_text(value: object, place: str) -> str:
    """A field's text without the spaces around it. Nothing else is changed."""
    if not isinstance(value, str | None):
        raise BenchError(f"{place}: expected text, and found {json.dumps(value)[:40]}.")
    text = (value or "").strip()
    if len(text) > MAX_CHARACTERS:
        raise BenchError(
            f"{place}: a text has {len(text):,} characters, over the limit of {MAX_CHARACTERS:,}."
        )
    if re.fullmatch(r"```\w*", text):
        raise BenchError(f"{place} is a Markdown fence. Remove it.")
    if re.search("[\ud800-\udfff]", text):
        raise BenchError(f"{place}: a text holds half of a Unicode surrogate pair.")
    return text


def as_list(cell: str, place: str) -> list[str]:
    """The texts of a table's cell: a data frame saves a list of them as `['a', 'b']`."""
    cell = cell.strip()
    if cell == "[]":
        return []
    if not _CONTAINER.fullmatch(cell):
        return [cell]
    try:
        with warnings.catch_warnings(action="ignore"):
            parsed = ast.parse(cell, mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return [cell]
    if not isinstance(parsed, ast.List | ast.Tuple | ast.Dict):
        return [cell]
    if _ITEM.sub("", cell[1:-1]).replace(",", "").strip():
        raise BenchError(f"{place}: expected a text or a list of texts, and found {cell[:40]}.")
    with suppress(ValueError):
        return [text if isinstance(text, str) else "" for text in json.loads(cell)]
    # One by one: NumPy leaves out the commas, and Python would then join the texts.
    return [ast.literal_eval(item) if item[0] in "'\"" else "" for item in _ITEM.findall(cell)]


def fields_of(record: dict[str, Any], place: str) -> dict[str, Any]:
    """A JSON object by keys like a table's, so that their case does not matter."""
    fields = {column_key(key): value for key, value in record.items()}
    if len(fields) < len(record):
        raise BenchError(f"{place}: two fields differ only in case or spaces.")
    return fields


def _guess(text: str, landmarks: Sequence[str]) -> str:
    """Scoring JSON or a table as if it were sentences would give a number, and a wrong one."""
    lines = [line for line in split_lines(text[: 2**20]) if line.strip()]
    if not lines:
        return "text"
    starts_as_json = _JSON_START.match(text) and lines[0].rstrip()[-1] in "[]{},"
    if starts_as_json or all(map(_is_json, lines[:100])):
        return "jsonl"
    untitled = without_title(text[: 2**20], landmarks)
    for delimiter, (position, header) in find_headers(untitled, landmarks).items():
        if len(header) == 1:
            return "csv" if column_key(lines[0].strip('"')) == column_key(header[0]) else "unsure"
        below = [row for row in first_rows(untitled)[delimiter][position + 1 :] if row]
        if (
            below
            and all(len(row) == len(header) for row in below[:-1] or below)
            and len(below[-1]) > 1
        ):
            return "csv"
        # Among sentences, a line may start with "Source, ..."; a header has only short names.
        if all(len(cell.split()) <= 3 and cell.strip()[-1:] not in [*".?!"] for cell in header):
            return "csv" if delimiter == "\t" else "unsure"
    return "tsv" if 2 * sum("\t" in line.strip() for line in lines) > max(len(lines), 1) else "text"


def _is_json(line: str) -> bool:
    try:
        return isinstance(json.loads(line), str | list | dict | None)
    except (ValueError, RecursionError):
        return False
