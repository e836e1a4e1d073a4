"""Which example each of a file's outputs is for, from any field that holds the ids or sources."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from bench.core.errors import BenchError
from bench.core.text import wording
from bench.data.base import Example, Split
from bench.data.fit import SourceIndex
from bench.files.records import Record

log = logging.getLogger(__name__)

_NAME_OF_IDS = re.compile(r"|unnamed:_0|.*(?:id|idx|index|key)_*|#|n[or]?|number|row|line")
_NAME_OF_TRUE_IDS = re.compile(r".+[_.-]id")  # Unlike an index, which may count anything.
_NAME_OF_REFERENCES = re.compile("ref|target|tgt|trg|label|gold")
_CLEARLY = 1.2  # So many times better must outputs fit their sources, to overrule a field.
_NUMBERED = re.compile(r"(\D*)(\d{1,9})")

_Order = list[int]  # For each example, the place of its entry.
_Field = tuple[str, _Order]  # Its name, and the order that it gives.


@dataclass(frozen=True)
class Entry:
    record: Record
    texts: list[str]  # Best first.
    keys: Sequence[str] = ()  # The fields that they came from.


def in_order(entries: list[Entry], split: Split, name: str) -> list[Entry]:
    examples, first = split.examples[: len(entries)], entries[0]
    columns = {
        key: [_cell(entry.record.get(key)) for entry in entries]
        for key in first.record.names
        if key not in first.keys and first.record.names.count(key) == 1
    }
    by_ids = list(_orders_by_ids(columns, examples))
    by_sources = _order_by_sources(columns, examples, by_ids)
    has_sources = all("source" in entry.record.names for entry in entries)
    has_ids = any(entry.record.get("id") is not None for entry in entries)
    if has_ids and not (by_ids or by_sources or has_sources):
        raise BenchError(
            f"The ids in {name} are not those of {split.name}, which `python -m bench export` "
            "writes. Without a field 'id', outputs go in order."
        )
    key, order = _choose(by_ids, by_sources, entries, examples, name)
    if key != "id" and order != sorted(order):
        log.info("%s: the outputs are put in order by the field '%s'.", name, key)
    entries = [entries[place] for place in order]
    _require_sources(entries, examples, split.name)
    return entries


def _choose(
    by_ids: list[_Field],
    by_sources: _Field | None,
    entries: list[Entry],
    examples: Sequence[Example],
    name: str,
) -> _Field:
    """`id`; else the sources; else whichever of the other fields the outputs bear out."""
    as_given = ("", list(range(len(entries))))
    given = next((field for field in by_ids if field[0] == "id"), by_sources)
    if all(order == (given or as_given)[1] for _, order in by_ids):
        return given or as_given
    index = SourceIndex([example.source for example in examples])

    def fit(field: _Field) -> float:
        return index.total_fit(["".join(entries[place].texts[:1]) for place in field[1]])

    best = max([as_given, *by_ids], key=fit)
    trusted = given or next((f for f in by_ids if _NAME_OF_TRUE_IDS.fullmatch(f[0])), as_given)
    if trusted is by_sources or fit(best) <= _CLEARLY * fit(trusted):
        return trusted
    if given and best is not as_given:
        raise BenchError(
            f"In {name}, the fields 'id' and {best[0]!r} put the outputs in different orders. "
            "Remove the one that is not the task's."
        )
    return given or best


def _orders_by_ids(columns: dict[str, list[str]], examples: Sequence[Example]) -> Iterator[_Field]:
    """Fields of the task's ids; or of numbers such as `request-1`, which are those or count."""
    ids = [example.id for example in examples]
    counts = [[str(start + n) for n in range(len(ids))] for start in (0, 1)]
    for key, cells in columns.items():
        if not _NAME_OF_IDS.fullmatch(key):
            continue
        if order := _match(cells, ids):
            yield key, order
        parts = [match.groups() for cell in cells if (match := _NUMBERED.fullmatch(cell))]
        if key != "id" and len({prefix for prefix, _ in parts}) == 1:
            numbers = [str(int(number)) for _, number in parts]
            yield from ((key, found) for each in (ids, *counts) if (found := _match(numbers, each)))


def _order_by_sources(
    columns: dict[str, list[str]], examples: Sequence[Example], by_ids: list[_Field]
) -> _Field | None:
    """Where sources repeat, ids that agree with them tell which is which."""
    sources, found = [wording(example.source) for example in examples], []
    for key, cells in columns.items():
        texts = list(map(wording, cells))
        # A task that has each pair both ways round has its sources among its references too.
        if not _NAME_OF_REFERENCES.match(key) and (order := _match(texts, sources)):
            agreeing = (each for _, each in by_ids if [texts[place] for place in each] == sources)
            found.append((texts != sources, key != "source", key, next(agreeing, order)))
    return min(found)[2:] if found else None


def _match(cells: list[str], wanted: list[str]) -> _Order | None:
    """Repeats keep the order that they have."""
    places = defaultdict(list)
    for place in reversed(range(len(cells))):
        places[cells[place]].append(place)
    order = [places[each].pop() for each in wanted if places[each]]
    return order if len(order) == len(wanted) else None


def _require_sources(entries: list[Entry], examples: Sequence[Example], split: str) -> None:
    for entry, example in zip(entries, examples, strict=True):
        if "source" in entry.record.names and "source" not in entry.keys:
            source = _cell(entry.record.get("source"))
            if wording(source) != wording(example.source):
                raise BenchError(
                    f"{entry.record.place} has the source {source[:80]!r}, but example "
                    f"{example.id} of {split} is {example.source[:80]!r}."
                )


def _cell(value: object) -> str:
    return "" if value is None else str(value).strip()
