"""An xlsx workbook's table, as the CSV text that the other readers take."""

import csv
import io
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from typing import Any

from bench.core.errors import BenchError
from bench.files.table import either, find_headers, without_title
from bench.files.text import MAX_BYTES

ZIP_MAGIC = b"PK\x03\x04"


def workbook_as_csv(data: bytes, name: str, landmarks: Sequence[str] | None) -> str:
    """The one visible sheet whose header has one of the column names `landmarks`; or all."""
    try:
        with warnings.catch_warnings(action="ignore"):  # About styles and extensions.
            sheets = dict(_sheets(data, name))
    except BenchError:
        raise
    except Exception as error:  # openpyxl passes on those of zipfile and of the XML parser.
        raise BenchError(f"{name} is damaged, or is a zip file other than xlsx.") from error
    if landmarks is None:
        return "".join(text for text, _ in sheets.values())
    sheets = {key: (without_title(text, landmarks), bad) for key, (text, bad) in sheets.items()}
    found = [title for title, (text, _) in sheets.items() if find_headers(text, landmarks)]
    wanted = either(landmarks)
    if not found:
        raise BenchError(f"{name} has no sheet with a column called {wanted}.")
    if found[1:]:
        raise BenchError(f"{name} has a column called {wanted} in the sheets {found}; keep one.")
    text, faults = sheets[found[0]]
    if faults:
        raise BenchError(f"{name}, cell {faults[0]}. Format it as text, and enter it again.")
    return text


def _sheets(data: bytes, name: str) -> Iterator[tuple[str, tuple[str, list[str]]]]:
    from openpyxl import load_workbook

    if sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(data)).filelist) > MAX_BYTES:
        raise BenchError(f"{name} unpacks to over the limit of {MAX_BYTES // 2**20} MiB.")
    values, formulas = (
        load_workbook(io.BytesIO(data), read_only=True, data_only=only) for only in (True, False)
    )
    for sheet, as_typed in zip(values.worksheets, formulas.worksheets, strict=True):
        if sheet.sheet_state == "visible":
            yield sheet.title, _as_csv(sheet, as_typed)


def _as_csv(sheet: Any, as_typed: Any) -> tuple[str, list[str]]:
    """The text, and the cells whose text a spreadsheet has lost."""
    from openpyxl.utils.escape import unescape

    text, faults = io.StringIO(), []
    writer = csv.writer(text, quoting=csv.QUOTE_ALL, lineterminator="\n")
    for each in (sheet, as_typed):
        each.reset_dimensions()  # Some programs declare too few rows.
    for cells, typed_cells in zip(sheet.rows, as_typed.rows, strict=True):
        for cell, typed in zip(cells, typed_cells, strict=True):
            if cell.data_type == "e":
                faults.append(f"{cell.coordinate} holds the error {cell.value}")
            elif typed.data_type == "f" and cell.value is None and cell.data_type != "str":
                faults.append(f"{typed.coordinate} is a formula with no stored result")
        row = ["" if cell.value is None else unescape(str(cell.value)) for cell in cells]
        writer.writerow(row if any(row) else [])  # A blank row has cells if it was formatted.
    return text.getvalue(), faults
