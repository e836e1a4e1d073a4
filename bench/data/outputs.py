"""Reading a system's outputs, and lining them up with a split's examples or refusing them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.data.base import Split
from bench.data.documents import Document, as_list, as_text, fields_of, open_document
from bench.data.table import column_key, from_text_cell
from bench.data.text import split_lines, wording
from bench.errors import BenchError

_NAMES = ("output", "candidate", "paraphrase", "hypothesis", "prediction")
_PLURALS = ("outputs", "candidates", "paraphrases", "hypotheses", "predictions")


@dataclass(frozen=True)
class _Entry:
    place: str
    texts: list[str]  # Best first.
    id: str | None = None
    source: str | None = None


def read_outputs(path: Path, form: str, field: str | None, split: Split) -> list[list[str]]:
    """A ranked list for each example of the split, or for each of those that are scored."""
    names = [*_NAMES, *_PLURALS] if field is None else [column_key(field)]
    landmarks = [name + end for end in ("", "1", "_1") for name in names]
    document = open_document(path, form, landmarks, "system.format")
    counts = list(dict.fromkeys([len(split.examples), split.scored]))
    if document.form == "text":
        if field is not None:
            raise BenchError(f"system.field needs JSON lines or a table; {path} is plain text.")
        entries = _lines(document, counts, split.blank_lines)
    elif document.form == "jsonl":
        entries = list(_records(document, names))
    else:
        entries = _rows(document, names, landmarks, counts)
    if len(entries) not in counts:
        hint = " With a column 'id', no blank row is lost." if document.form == "table" else ""
        scored = f", of which limit scores {split.scored:,}" if counts[1:] else ""
        raise BenchError(
            f"{path} has {len(entries):,} outputs, but {split.name} has {counts[0]:,} "
            f"examples{scored}. Give one for each example, in order.{hint}"
        )
    return [entry.texts for entry in _in_order(entries, split)]


def _lines(document: Document, counts: list[int], blank_sources: Sequence[int]) -> list[_Entry]:
    """A blank line is an empty output, unless it is surplus at the end or its source was blank."""
    numbered = list(enumerate(split_lines(document.text)))
    skipped = set(blank_sources)
    if {line.strip() for index, line in numbered if index in skipped} == {""}:
        if len(numbered) in counts:
            raise BenchError(
                f"{document.name} is blank where the sources are, but then lacks lines. Remove "
                "the blank lines from the sources, and give one output for each that is left."
            )
        numbered = [(index, line) for index, line in numbered if index not in skipped]
    if len(numbered) > counts[0] and not any(line.strip() for _, line in numbered[counts[0] :]):
        numbered = numbered[: counts[0]]
    elif len(numbered) not in counts and len(split_lines(document.text.rstrip())) == counts[-1]:
        numbered = numbered[: counts[-1]]
    places = [(f"{document.name}, line {index + 1}", line) for index, line in numbered]
    return [_Entry(place, [as_text(line, place)]) for place, line in places]


def _records(document: Document, names: list[str]) -> Iterator[_Entry]:
    for place, value in document.json_values():
        if not isinstance(value, dict):
            yield _Entry(place, _candidates(value, place))
            continue
        fields = fields_of(value, place)
        keys = _output_keys(list(fields), names, place)
        texts = [text for key in keys for text in _candidates(fields[key], place)]
        given_id = None if fields.get("id") is None else str(fields["id"])
        source = as_text(fields["source"], place) if "source" in fields else None
        yield _Entry(place, _without_padding(texts), given_id, source)


def _candidates(value: Any, place: str) -> list[str]:
    """A text, or a list of texts or of objects with a `text`."""
    items = value if isinstance(value, list) else [value]
    return [as_text(i.get("text", i) if isinstance(i, dict) else i, place) for i in items]


def _rows(
    document: Document, names: list[str], landmarks: list[str], counts: list[int]
) -> list[_Entry]:
    table = document.table(landmarks)
    keys = _output_keys(list(map(column_key, table.header)), names, document.name)
    columns, ids, sources = (
        [table.column(k) or 0 for k in keys],
        *map(table.column, ("id", "source")),
    )
    entries = []
    for line, row in zip(table.lines, table.rows, strict=True):
        place = f"{document.name}, line {line}"
        texts = [as_text(from_text_cell(t), place) for c in columns for t in as_list(row[c], place)]
        given = (None if column is None else row[column].strip() for column in (ids, sources))
        entries.append(_Entry(place, _without_padding(texts) or [""], *given))
    if len(columns) < len(table.header):
        return entries
    # With outputs alone, a blank row may be an empty output. It surely is if it is written "".
    blanks = [before for before, cells in table.blank_rows if cells or before < len(entries)]
    is_sure = len(columns) == 1 and any(cells for _, cells in table.blank_rows)
    if blanks and not is_sure and {len(entries), len(entries) + len(blanks)} <= set(counts):
        raise BenchError(f"The blank rows of {document.name} may be outputs. Add a column 'id'.")
    if is_sure or len(entries) not in counts:
        for position in reversed(blanks):
            entries.insert(position, _Entry(document.name, [""]))
    return entries


def _without_padding(texts: list[str]) -> list[str]:
    """Blanks after the last candidate only fill a row. One before it is a candidate."""
    return texts[: max((rank + 1 for rank, text in enumerate(texts) if text), default=1)]


def _output_keys(keys: list[str], names: list[str], place: str) -> list[str]:
    """The one field of outputs, or its numbered run: `output_1`, `output_2`, ..."""
    if len(names) == 1 and names[0] in keys:  # The user named it, and `gpt2` is not `gpt`.
        return names
    found: dict[str, list[tuple[int, str]]] = {}
    for key in keys:
        for name in names:
            if match := re.fullmatch(rf"{re.escape(name)}(?:_?(\d+))?", key):
                found.setdefault(name, []).append((int(match[1] or 0), key))
    if len(found) != 1:
        problem = f"both {' and '.join(found)}" if found else f"no field called {names[0]}"
        raise BenchError(f"{place} has {problem}. Name the outputs' field with system.field=.")
    return [key for _, key in sorted(*found.values())]


def _in_order(entries: list[_Entry], split: Split) -> list[_Entry]:
    """Ids give the order if they are the task's. Sources, where given, must then agree."""
    examples, by_id = split.examples[: len(entries)], {entry.id: entry for entry in entries}
    if by_id.keys() == {example.id for example in examples}:
        entries = [by_id[example.id] for example in examples]
    elif by_id.keys() != {None} and any(entry.source is None for entry in entries):
        raise BenchError(
            f"The ids in {entries[0].place.rpartition(',')[0]} are not those of {split.name}, "
            "which `python -m bench export` writes. Without a field 'id', outputs go in order."
        )
    for entry, example in zip(entries, examples, strict=True):
        if entry.source is not None and wording(entry.source) != wording(example.source):
            raise BenchError(
                f"{entry.place} has the source {entry.source[:80]!r}, but example {example.id} of "
                f"{split.name} is {example.source[:80]!r}."
            )
    return entries
