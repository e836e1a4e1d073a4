"""CSV and TSV as spreadsheets save them, and cells that stay text when a spreadsheet opens them."""

import csv
import io
import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from bench.core.errors import BenchError
from bench.files.text import split_lines

log = logging.getLogger(__name__)

_DELIMITERS = ",\t;|"
_ROWS_ABOVE_HEADER, _TITLE_ROWS = 20, 3
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
QUOTED_CELL = re.compile(r' *"(?:[^"]|"")*"')


@dataclass(frozen=True)
class Table:
    header: list[str]
    rows: list[list[str]]  # As wide as the header; blank rows are left out.
    lines: list[int]  # Where each row ends in the file.
    delimiter: str
    quoted: bool  # False for tab-separated text in which a quote is an ordinary character.
    blank_rows: list[tuple[int, int]]  # Those left out: the rows before each, and its cells.

    def column(self, name: str) -> int | None:
        """The position of a column, whatever the case of its name."""
        keys, key = [column_key(cell) for cell in self.header], column_key(name)
        if keys.count(key) > 1:
            raise BenchError(f"The table has more than one column called '{name}'.")
        return keys.index(key) if key in keys else None


def column_key(name: str) -> str:
    return "_".join(name.casefold().split())


def either(landmarks: Sequence[str]) -> str:
    """The first few, for a message."""
    return " or ".join(landmarks[:3])


def read_table(text: str, name: str, landmarks: Sequence[str]) -> Table:
    """The table under the first row that has one of the column names `landmarks`."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    headers = find_headers(text, landmarks)
    if not headers:
        raise BenchError(f"{name} has no header with a column called {either(landmarks)}.")
    errors = []
    for delimiter, (position, header) in headers.items():
        quoted = delimiter != "\t" or not _is_unquoted_tsv(text, position, len(header))
        try:
            table = _parse(text, delimiter, quoted, position, header)
        except csv.Error as error:
            errors.append(error)
            continue
        if position:
            log.info("%s: the header is row %d; the rows above it are dropped.", name, position + 1)
        return table
    raise BenchError(f'{name}, {errors[0]}. Put each cell that holds a separator or " in quotes.')


def first_rows(text: str) -> dict[str, list[list[str]]]:
    """The top of the text as each delimiter would split it."""
    top = io.StringIO(text[: 2**16], newline=None).readlines()[: 2 * _ROWS_ABOVE_HEADER]
    return {delimiter: list(csv.reader(top, delimiter=delimiter)) for delimiter in _DELIMITERS}


def find_headers(text: str, landmarks: Sequence[str]) -> dict[str, tuple[int, list[str]]]:
    """For the delimiters that give the widest header: its row number and its cells.

    Only narrower rows may stand above it, or a cell of data could pass for a column's name.
    """
    wanted, found = set(map(column_key, landmarks)), []
    for delimiter, rows in first_rows(text).items():
        widest = 0
        for position, row in enumerate(rows[: _ROWS_ABOVE_HEADER + 1]):
            if _filled(row) > widest and wanted & set(map(column_key, row)):
                found.append((delimiter, position, row))
                break
            widest = max(widest, _filled(row))
    best = min(((position, -len(row)) for _, position, row in found), default=None)
    return {d: (position, row) for d, position, row in found if (position, -len(row)) == best}


def without_title(text: str, landmarks: Sequence[str]) -> str:
    """Blank out a title that `find_headers` would stumble on: one as wide as the header, or one
    with a column's name in it. Line numbers stay as they were.
    """
    *top, rest = io.StringIO(text, newline=None).read().split("\n", 2 * _ROWS_ABOVE_HEADER)
    is_filled = [any(map(str.isalnum, line)) for line in top]
    best, best_rank, first = 0, (0, False), None
    for start in [index for index, filled in enumerate(is_filled) if filled][: _TITLE_ROWS + 1]:
        headers = find_headers("\n".join([*top[start:], rest[: 2**16]]), landmarks).values()
        for position, header in islice(headers, 1):
            first = first or header
            follows_gap = header != first and not is_filled[start + position - 1]
            if (rank := (_filled(header), follows_gap)) > best_rank:
                best, best_rank = start, rank
    if title := [line for line in top[:best] if any(map(str.isalnum, line))]:
        log.info("Taking %r for a title.", title[0][:80])
    return "\n".join([""] * best + [*top[best:], rest])


def as_csv(rows: Iterable[Iterable[object]], delimiter: str = ",", ending: str = "\n") -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator=ending).writerows(rows)
    return text.getvalue()


def as_text_cell(text: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running the text as a formula."""
    return f"'{text}" if text.lstrip(" ").startswith(_FORMULA_STARTS) else text


def from_text_cell(cell: str) -> str:
    return cell[1:] if as_text_cell(cell[1:]) == cell else cell


def _filled(row: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _is_unquoted_tsv(text: str, position: int, width: int) -> bool:
    """Many programs never quote: each line is then a whole row, and quotes stand anywhere."""
    rows = [line.split("\t") for line in split_lines(text)[position:] if line.strip()]
    return all(len(row) == width > 1 for row in rows) and any(
        '"' in cell and not QUOTED_CELL.fullmatch(cell) for row in rows for cell in row
    )


def _parse(text: str, delimiter: str, quoted: bool, position: int, header: list[str]) -> Table:
    rows: list[list[str]] = []
    lines, blanks = [], []
    spaced = any(cell.startswith(" ") for cell in header[1:])  # `id, text`: the space is padding.
    for line, row in islice(_rows(text, delimiter, quoted, spaced), position + 1, None):
        if _filled(row[len(header) :]):
            raise csv.Error(f"line {line}: {len(row)} cells under a header of {len(header)}")
        if _filled(row):
            rows.append((row + [""] * len(header))[: len(header)])
            lines.append(line)
        else:
            blanks.append((len(rows), len(row)))
    return Table(header, rows, lines, delimiter, quoted, blanks)


def _rows(text: str, delimiter: str, quoted: bool, spaced: bool) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(
        io.StringIO(text),
        delimiter=delimiter,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=spaced,
        strict=True,
    )
    try:
        for row in reader:
            yield reader.line_num, row
    except csv.Error as error:
        raise csv.Error(f"line {reader.line_num}: {error}") from error
