"""Reading a system's outputs, and lining them up with a split's examples or refusing them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.core.errors import BenchError
from bench.core.text import wording
from bench.data.base import Split
from bench.files.documents import TABLE, TEXT, Document, open_document
from bench.files.records import Record, as_text
from bench.files.table import column_key, from_text_cell
from bench.files.text import split_lines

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
    if document.form != TEXT:
        entries = [_entry(record, names) for record in document.records()]
    elif field is None:
        entries = _lines(document, counts, split.blank_lines)
    else:
        raise BenchError(f"system.field needs JSON lines or a table; {path} is plain text.")
    if document.form == TABLE:
        _restore_blank_rows(entries, document, names, counts)
    if len(entries) not in counts:
        hint = " With a column 'id', no blank row is lost." if document.form == TABLE else ""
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


def _entry(record: Record, names: list[str]) -> _Entry:
    """Its outputs are a text, or a list of texts or of objects with a `text`."""
    place, is_bare = record.place, not record.is_row and not isinstance(record.value, dict)
    values = (
        [record.value] if is_bare else map(record.get, _output_keys(record.names, names, place))
    )
    items = [item for value in values for item in record.items_of(value)]
    items = [item.get("text", item) if isinstance(item, dict) else item for item in items]
    texts = [as_text(from_text_cell(item) if record.is_row else item, place) for item in items]
    if is_bare:
        return _Entry(place, texts)
    given_id = None if record.get("id") is None else str(record.get("id")).strip()
    source = as_text(record.get("source"), place) if "source" in record.names else None
    if record.is_row and not texts:
        texts = [""]
    return _Entry(place, _without_padding(texts), given_id, source)


def _restore_blank_rows(
    entries: list[_Entry], document: Document, names: list[str], counts: list[int]
) -> None:
    table = document.table
    columns = _output_keys(list(map(column_key, table.header)), names, document.name)
    if len(columns) < len(table.header):
        return
    # With outputs alone, a blank row may be an empty output. It surely is if it is written "".
    blanks = [before for before, cells in table.blank_rows if cells or before < len(entries)]
    is_sure = len(columns) == 1 and any(cells for _, cells in table.blank_rows)
    if blanks and not is_sure and {len(entries), len(entries) + len(blanks)} <= set(counts):
        raise BenchError(f"The blank rows of {document.name} may be outputs. Add a column 'id'.")
    if is_sure or len(entries) not in counts:
        for position in reversed(blanks):
            entries.insert(position, _Entry(document.name, [""]))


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
