"""A user's file of texts to paraphrase, and the same file with the paraphrases added."""

import json
import logging
import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace

from bench.core.errors import BenchError
from bench.files.documents import JSON, TABLE, UNSURE, Document, read_document
from bench.files.table import as_csv, as_text_cell, column_key
from bench.files.text import format_suffix, split_lines

log = logging.getLogger(__name__)

Paraphrases = Sequence[tuple[str, float | None]]

_DEFAULT_FIELDS = ("source", "text")


class UserText(ABC):
    """All of it is read and checked before the first paraphrase is made."""

    heading = ""  # What the output starts with.

    def __init__(self, document: Document, n: int) -> None:
        self._records, self._n = list(document.records()), n
        self.lines = [record.line for record in self._records]  # Where each source is in the file.
        self.sources = self._read(document)

    @abstractmethod
    def _read(self, document: Document) -> list[str]: ...

    @abstractmethod
    def render(self, index: int, paraphrases: Paraphrases) -> str:
        """The output for one source, with its line ending."""


class _Lines(UserText):
    def _read(self, document: Document) -> list[str]:
        return [record.value for record in self._records]

    def render(self, index: int, paraphrases: Paraphrases) -> str:
        if self._n > 1:
            return _json_line({"source": self.sources[index]}, paraphrases)
        return " ".join(split_lines(paraphrases[0][0] if paraphrases else "")) + "\n"


class _JsonLines(UserText):
    def _read(self, document: Document) -> list[str]:
        # One field for the whole file, so that a record which lacks it is noticed.
        field = _choose_field(document, [name for each in self._records for name in each.names])
        for record in self._records:
            if not isinstance(record.value, dict):
                raise BenchError(f"{record.place}: expected one JSON object a line.")
            if field not in record.names or not isinstance(record.get(field), str | None):
                raise BenchError(
                    f"{record.place}: expected text in one field called {field}. "
                    "Name another with field=."
                )
            if "paraphrases" in record.value:
                raise BenchError(f"{record.place}: it already has a field 'paraphrases'.")
        return [record.get(field) or "" for record in self._records]

    def render(self, index: int, paraphrases: Paraphrases) -> str:
        return _json_line(self._records[index].value, paraphrases)


class _Rows(UserText):
    def __init__(self, document: Document, n: int, is_tsv: bool) -> None:
        super().__init__(document, n)
        self._table = table = document.table
        lone_delimiter = "\t" if is_tsv else ","
        self._delimiter = table.delimiter if len(table.header) > 1 else lone_delimiter
        ends = [f"_{rank}" for rank in range(1, n + 1)] if n > 1 else [""]
        self._added = [kind + end for end in ends for kind in ("paraphrase", "paraphrase_score")]
        if taken := [added for added in self._added if table.column(added) is not None]:
            raise BenchError(f"{document.name} already has a column '{taken[0]}'.")
        self.heading = self._line(table.header + self._added)

    def _read(self, document: Document) -> list[str]:
        field = _choose_field(document, list(map(column_key, document.table.header)))
        return [record.get(field) for record in self._records]

    def render(self, index: int, paraphrases: Paraphrases) -> str:
        cells = [cell for text, score in paraphrases for cell in (as_text_cell(text), score)]
        padding = [None] * (len(self._added) - len(cells))
        return self._line([*self._table.rows[index], *cells, *padding])

    def _line(self, cells: Sequence[object]) -> str:
        if self._table.quoted:
            return as_csv([cells], self._delimiter)
        texts = ("" if cell is None else re.sub(r"[\t\r\n]", " ", str(cell)) for cell in cells)
        return "\t".join(texts) + "\n"


def parse_user_text(data: bytes, name: str, form: str, field: str | None, n: int) -> UserText:
    if form == "auto":
        form = {"txt": "text", "tsv": "tsv"}.get(format_suffix(name), form)
    fields = _DEFAULT_FIELDS if field is None else (field,)
    document = read_document(data, name, form, fields, is_scored=False)
    if document.form == JSON:
        return _JsonLines(document, n)
    if form == "text" and field is not None:
        raise BenchError(f"field={field} needs JSON lines or a table, but {name} is read as text.")
    if document.form == TABLE or field is not None:
        return _Rows(replace(document, form=TABLE), n, is_tsv=form == "tsv")
    if document.form == UNSURE:
        log.warning("Reading the input as one text a line. If it is a table, set field=.")
    return _Lines(document, n)


def _choose_field(document: Document, present: list[str]) -> str:
    found = [key for key in map(column_key, document.landmarks) if key in present]
    if len(found) > 1:
        raise BenchError(f"{document.name} has both {' and '.join(found)}. Choose one with field=.")
    return found[0] if found else " or ".join(document.landmarks)


def _json_line(record: dict[str, object], paraphrases: Paraphrases) -> str:
    added = [{"text": text, "score": score} for text, score in paraphrases]
    return json.dumps({**record, "paraphrases": added}, ensure_ascii=False, default=str) + "\n"
