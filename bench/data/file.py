"""`task=file`: the user's own sources and references."""

import logging
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from bench.core.errors import BenchError
from bench.data.base import REFERENCE_METRICS, SOURCE_METRICS, Example, Task
from bench.files.documents import TEXT, Document, open_document
from bench.files.records import as_text
from bench.files.table import column_key
from bench.files.text import split_lines

log = logging.getLogger(__name__)

_PLAIN_ENDING = re.compile(r"s?|[_.-]?\d+|_[a-z]")
_ABOUT_REFERENCES = re.compile(r"_(id|count|len|length|score|url|lang|language|type|label)s?$")

_Row = tuple[str, object, object, list[Any]]  # Its place, id, source and references.


class FileTask(Task):
    """Lines, JSON lines or a table. `references` names files that go line for line with `path`.

    `source` is the name of a column or field, and `reference` is how those of references start.
    """

    name = "file"

    def __init__(
        self,
        path: str | Path | None = None,
        references: str | Path | Sequence[str | Path] = (),
        lang: str = "en",
        format: str = "auto",
        source: str = "source",
        reference: str = "reference",
    ) -> None:
        if path is None:
            raise BenchError("task=file needs task.path=FILE.")
        if not isinstance(lang, str) or not lang:
            raise BenchError(f"task.lang must be a language code, such as fr; got {lang!r}.")
        files = references if isinstance(references, list | tuple) else [references]
        self._path, self._format = Path(str(path)).expanduser(), format
        self._reference_files = [Path(str(file)).expanduser() for file in files if file]
        self._source, self._reference = column_key(str(source)), column_key(str(reference))
        self._doubtful: set[str] = set()
        self.lang = lang.lower().replace("_", "-").partition("-")[0]

    def default_metrics(self) -> Sequence[str]:
        lacking = sum(not example.references for example in self._examples)
        if 0 < lacking < len(self._examples):
            log.warning("%d examples have no reference, so the default metrics use none.", lacking)
        return SOURCE_METRICS if lacking else REFERENCE_METRICS

    def split_name(self, split: str) -> str:
        return str(self._path)

    def read(self, split: str, data_dir: Path) -> list[Example]:
        return self._examples

    @cached_property
    def _examples(self) -> list[Example]:
        document = open_document(self._path, self._format, [self._source], "task.format")
        if self._reference_files and document.form != TEXT:
            raise BenchError(f"task.references needs {self._path} to have one text a line.")
        if self._source != "source" and document.form == TEXT:
            raise BenchError(f"{self._path} has no header with a column called {self._source}.")
        read = self._lines if document.form == TEXT else self._records
        examples: dict[str, Example] = {}
        for place, given_id, source, others in read(document):
            text, references = as_text(source, place), [as_text(each, place) for each in others]
            key = str(len(examples) if given_id in (None, "") else given_id).strip()
            if not text:
                raise BenchError(f"{place}: the source is blank.")
            if key in examples:
                raise BenchError(f"{place}: the id {key} was used before. Rename the field 'id'.")
            examples[key] = Example(key, text, tuple(filter(None, references)))
        if not examples:
            raise BenchError(f"{self._path} has no examples.")
        return list(examples.values())

    def _lines(self, document: Document) -> Iterator[_Row]:
        columns = [split_lines(document.text.rstrip())]
        for file in self._reference_files:
            other = open_document(file, self._format, [self._reference], "task.format")
            if other.form != TEXT:
                raise BenchError(f"{file} must have one reference a line; or set task.format=text.")
            lines, wanted = split_lines(other.text), len(columns[0])
            if len(lines) < wanted or any(map(str.strip, lines[wanted:])):
                raise BenchError(
                    f"{file} has {len(lines):,} lines, but {self._path} has {wanted:,}. "
                    "They must go line for line."
                )
            columns.append(lines[:wanted])
        rows = list(zip(*columns, strict=True))
        self.blank_lines = [i for i, row in enumerate(rows) if not "".join(row).strip()]
        for index, (source, *references) in enumerate(rows):
            if "".join([source, *references]).strip():
                yield f"{document.name}, line {index + 1}", None, source, references

    def _records(self, document: Document) -> Iterator[_Row]:
        for record in document.records():
            if self._source not in record.names:
                raise BenchError(
                    f"{record.place}: expected an object with a field '{self._source}'. Name "
                    "another with task.source=."
                )
            given = (value for key, value in record.fields if self._holds_references(key))
            references = [each for value in given for each in record.items_of(value)]
            yield record.place, record.get("id"), record.get(self._source), references

    def _holds_references(self, key: str) -> bool:
        ending = key.removeprefix(self._reference)
        if ending == key or key == self._source or _ABOUT_REFERENCES.search(ending):
            return False
        if not _PLAIN_ENDING.fullmatch(ending) and key not in self._doubtful:
            self._doubtful.add(key)
            log.warning(
                "%s: '%s' is scored as a reference; rename it if it is not.", self._path, key
            )
        return True
