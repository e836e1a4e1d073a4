"""CSV and TSV as spreadsheets save them, and cells that stay text when a spreadsheet opens them."""

import csv
import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from bench.errors import BenchError

_DELIMITERS = ",\t;|"
_ROWS_ABOVE_HEADER = 20
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


@dataclass(frozen=True)
class Table:
    header: list[str]
    rows: list[list[str]]  # As wide as the header; blank rows are left out.
    lines: list[int]  # Where each row ends in the file.
    delimiter: str

    def column(self, *names: str) -> int | None:
        """The position of the first of `names` that the header has, whatever its case."""
        keys = [column_key(cell) for cell in self.header]
        name = next((name for name in names if column_key(name) in keys), None)
        if name is not None and keys.count(column_key(name)) > 1:
            raise BenchError(f"The table has more than one column called '{name}'.")
        return None if name is None else keys.index(column_key(name))


def column_key(name: str) -> str:
    return "_".join(name.casefold().split())


def read_table(text: str, name: str, landmarks: Sequence[str]) -> Table:
    """The table under the first row that has one of the column names `landmarks`."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    headers = find_headers(text, landmarks)
    if not headers:
        raise BenchError(f"{name} has no header with a column called {' or '.join(landmarks)}.")
    errors = []
    for delimiter, (position, header) in headers.items():
        # Many programs write tab-separated text without quoting, whatever it holds.
        for quoted in (True, False) if delimiter == "\t" and len(header) > 1 else (True,):
            try:
                return _parse(text, delimiter, quoted, position, header)
            except csv.Error as error:
                errors.append(error)
    raise BenchError(f'{name}, {errors[0]}. Put each cell that holds a separator or " in quotes.')


def find_headers(text: str, landmarks: Sequence[str]) -> dict[str, tuple[int, list[str]]]:
    """For the delimiters that give the widest header: its row number and its cells."""
    wanted = set(map(column_key, landmarks))
    found = []
    for delimiter in _DELIMITERS:
        top = csv.reader(io.StringIO(text[: 2**16], newline=None), delimiter=delimiter)
        for position, row in enumerate(islice(top, _ROWS_ABOVE_HEADER + 1)):
            if wanted & set(map(column_key, row)):
                found.append((delimiter, position, row))
                break
    best = min(((position, -len(row)) for _, position, row in found), default=None)
    return {d: (position, row) for d, position, row in found if (position, -len(row)) == best}


def as_text_cell(text: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running the text as a formula."""
    return f"'{text}" if text.lstrip(" ").startswith(_FORMULA_STARTS) else text


def _parse(text: str, delimiter: str, quoted: bool, position: int, header: list[str]) -> Table:
    rows, lines = [], []
    spaced = any(cell.startswith(" ") for cell in header[1:])  # `id, text`: the space is padding.
    for line, row in islice(_rows(text, delimiter, quoted, spaced), position + 1, None):
        if any(cell.strip() for cell in row[len(header) :]):
            raise csv.Error(f"line {line}: {len(row)} cells under a header of {len(header)}")
        if any(cell.strip() for cell in row):
            rows.append((row + [""] * len(header))[: len(header)])
            lines.append(line)
    return Table(header, rows, lines, delimiter)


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
