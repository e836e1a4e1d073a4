"""Reading a system's outputs, and lining them up with a split's examples or refusing them."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from bench.core.errors import BenchError
from bench.data.base import Doubt, Split
from bench.data.cleaning import clean, texts_beside_errors
from bench.data.ordering import Entry, has_value, one_for_each, place
from bench.data.output_fields import (
    entries_of,
    other_fields,
    output_keys,
    records_within,
    rival_field,
)
from bench.files.documents import TABLE, TEXT, Document, open_document
from bench.files.records import Record, as_text
from bench.files.replies import CUT_OFF, OUTPUT_NAMES, REPLY_NAMES, Reply
from bench.files.table import column_key
from bench.files.text import format_suffix

log = logging.getLogger(__name__)

_MISSING, _SHOWN = "missing from the file", 5


@dataclass(frozen=True)
class ReadOutputs:
    lists: list[list[str]]  # For the split's first examples: those that are scored, or more.
    notes: list[str]  # For each, why it has failed or what was taken off it; mostly empty.
    doubts: list[Doubt]
    other_fields: list[str]  # Those that may hold the outputs, if the one that was read does not.


def read_outputs(
    path: Path,
    form: str,
    field: str | None,
    split: Split,
    where: str | None = None,
    keep_cut_off: bool = False,
) -> ReadOutputs:
    """`where` is `FIELD:VALUE`, and keeps the records that have it."""
    field = None if field is None else column_key(field)
    document = _open(path, form, field)
    entries = _entries(document, field, where, split)
    placing = place(entries, split, document.name)
    if placing.field is None and not split.scored <= len(entries) <= len(split.examples):
        raise _wrong_count(document, entries, split)
    found = one_for_each(entries, placing, document.name)
    examples = split.examples[: next(n for n in count(split.scored) if n not in found)]
    replies = [
        found[n].replies if n in found else [Reply("", _MISSING)] for n in range(len(examples))
    ]
    if keep_cut_off:
        replies = [[Reply(r.text) if r.fault == CUT_OFF else r for r in each] for each in replies]
    sources = [example.source for example in examples]
    cleaned = clean(replies, sources, split.kind)
    lists = [[as_text(t, found[n].record.place) for t in c.texts] for n, c in enumerate(cleaned)]
    notes, others = [each.note for each in cleaned], other_fields(entries, split)
    _tell(notes[: split.scored], document.name)
    doubts = list(_doubts(notes, placing.field, split))
    if texts := texts_beside_errors(replies[: split.scored], sources):
        summary = f"{len(texts):,} of {split.scored:,} records report an error, and yet hold a text"
        advice = (
            f"The first is {texts[0][:80]!r}. If their 'error' or 'status' is only a test's "
            "verdict, remove that field. Otherwise they count as failed."
        )
        if not any(lists[: split.scored]):  # Dismissing would leave nothing to score.
            raise BenchError(f"In {document.name}, {summary}. {advice}")
        doubts.append(Doubt("empty", summary, advice, is_sure=True))
    if not field and (rival := rival_field(entries, others)):
        summary = f"the field '{entries[0].keys[0]}' was read, and '{rival}' holds other texts"
        advice = f"Name the outputs: system.field={rival} or system.field={entries[0].keys[0]}."
        doubts.append(Doubt("field", summary, advice, is_sure=True))
    return ReadOutputs(lists, notes, doubts, others)


def _open(path: Path, form: str, field: str | None) -> Document:
    # Among plain lines, "Result" is more likely a text than a header.
    is_table = {form, format_suffix(path)} & {"csv", "tsv", "xlsx"}
    names = [field] if field else [*OUTPUT_NAMES, *(REPLY_NAMES if is_table else ())]
    landmarks = [name + end for end in ("", "1", "_1") for name in names]
    return open_document(path, form, landmarks, "system.format", "system.field")


def _entries(document: Document, field: str | None, where: str | None, split: Split) -> list[Entry]:
    counts = list(dict.fromkeys([len(split.examples), split.scored]))
    if document.form == TEXT:
        if field or where:
            setting = "system.field" if field else "system.where"
            raise BenchError(
                f"{setting} needs JSON lines or a table; {document.name} is plain text."
            )
        return _lines(document, counts, split.blank_lines)
    records, field = records_within(list(document.records()), field, split)
    entries = entries_of(_where(records, where) if where else records, field, split)
    if document.form == TABLE:
        _restore_blank_rows(entries, document, field, split, counts)
    return entries


def _where(records: list[Record], where: str) -> list[Record]:
    name, colon, value = where.partition(":")
    if not colon:
        raise BenchError(f"system.where must be FIELD:VALUE, such as filter:none; got {where!r}.")
    name = column_key(name)
    if not (kept := [record for record in records if has_value(record, name, value)]):
        values = list(dict.fromkeys(str(record.get(name))[:40] for record in records))[:_SHOWN]
        raise BenchError(f"system.where={where} fits no record. '{name}' is: {', '.join(values)}.")
    return kept


def _tell(notes: list[str], name: str) -> None:
    for note, n in Counter(filter(None, notes)).items():
        way_on = (
            " They count as failed, unless system.keep_cut_off=true." if note == CUT_OFF else ""
        )
        log.info("%s: %d of %d %s.%s", name, n, len(notes), note, way_on)


def _doubts(notes: list[str], placed_by: str | None, split: Split) -> Iterator[Doubt]:
    if ids := [e.id for e, note in zip(split.examples, notes, strict=False) if note == _MISSING]:
        summary = (
            f"by the field '{placed_by}', {len(ids):,} of {split.scored:,} examples have no output"
        )
        advice = (
            f"The first have the ids {', '.join(ids[:_SHOWN])} in {split.name}. Add them, as from "
            "a batch's file of errors, or set limit=. Otherwise they count as failed."
        )
        yield Doubt("missing", summary, advice, is_sure=True)
    if placed_by is None and split.scored < len(notes) < len(split.examples):
        summary = f"the file's {len(notes):,} outputs are taken for those of the first examples"
        advice = f"That is neither the limit nor all {len(split.examples):,}. Is one missing?"
        yield Doubt("surplus", summary, advice)


def _wrong_count(document: Document, entries: list[Entry], split: Split) -> BenchError:
    found, total, hint = len(entries), len(split.examples), ""
    scored = f", of which limit scores {split.scored:,}" if split.scored < total else ""
    surplus = [entry.replies for entry in entries[total:]]
    if surplus and surplus == [entry.replies for entry in entries[: len(surplus)]]:
        hint = f" The last {len(surplus):,} repeat the first, as when batches are filled: cut them."
    elif surplus and found % total == 0:
        hint = f" If each has {found // total}, put them in one JSON list."
    elif document.form == TABLE:
        hint = " With a column 'id', no blank row is lost."
    elif document.form == TEXT and found + 1 in (total, split.scored):
        hint = " If the last output is empty, the file has lost it: add a blank line at its end."
    elif document.form == TEXT and surplus:
        hint = " If some have line breaks, save them as JSON lines."
    elif document.form == TEXT and 0 < found < split.scored:
        hint = f" If they are those of the first {found:,}, set limit={found}."
    return BenchError(
        f"{document.name} has {found:,} outputs, but {split.name} has {total:,} "
        f"examples{scored}. Give one for each example, in order.{hint}"
    )


def _lines(document: Document, counts: list[int], blank_sources: Sequence[int]) -> list[Entry]:
    """A blank line is an empty output, unless it is surplus at the end or its source was blank."""
    lines, skipped = list(document.records()), {index + 1 for index in blank_sources}
    if {each.value.strip() for each in lines if each.line in skipped} == {""}:
        if len(lines) in counts:
            raise BenchError(
                f"{document.name} is blank where the sources are, but then lacks lines. Remove "
                "the blank lines from the sources, and give one output for each that is left."
            )
        lines = [each for each in lines if each.line not in skipped]
    filled = max((count for count, each in enumerate(lines, 1) if each.value.strip()), default=0)
    if len(lines) > counts[0] >= filled:
        lines = lines[: counts[0]]
    elif len(lines) not in counts and filled == counts[-1]:
        lines = lines[:filled]
    return [Entry(each, [Reply(each.value)]) for each in lines]


def _restore_blank_rows(
    entries: list[Entry], document: Document, field: str | None, split: Split, counts: list[int]
) -> None:
    """With outputs alone, a blank row may be an empty output. It surely is if it is quoted."""
    table = document.table
    blank = Record(document.name, 0, [], [(column_key(name), "") for name in table.header], True)
    columns = output_keys([blank], field, split)
    if len(columns) < len(table.header):
        return
    blanks = [before for before, cells in table.blank_rows if cells or before < len(entries)]
    is_sure = len(columns) == 1 and any(cells for _, cells in table.blank_rows)
    fits_without, fits_with = len(entries) in counts, len(entries) + len(blanks) in counts
    is_in_doubt = not is_sure and fits_with == fits_without
    if blanks and is_in_doubt and counts[-1] <= len(entries) <= counts[0]:
        raise BenchError(f"The blank rows of {document.name} may be outputs. Add a column 'id'.")
    if is_sure or not fits_without:
        for position in reversed(blanks):
            entries.insert(position, Entry(blank, [Reply("")], columns))
