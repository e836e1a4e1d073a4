"""Which example each of a file's outputs is for, from any field that holds the ids or sources."""

import logging
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from bench.core.errors import BenchError
from bench.core.text import wording
from bench.data.base import Example, Split
from bench.files.records import Record

log = logging.getLogger(__name__)

_NAME_OF_IDS = re.compile(r"|unnamed:_0|.*(?:id|idx|index|key)_*|#|n[or]?|number|row|line")
_NUMBERED = re.compile(r"(\D*)(\d{1,9})")

_Order = list[int]  # For each example, the place of its entry.


@dataclass(frozen=True)
class Entry:
    record: Record
    texts: list[str]  # Best first.
    keys: Sequence[str] = ()  # The fields that they came from.


def in_order(entries: list[Entry], split: Split, name: str) -> list[Entry]:
    examples, first = split.examples[: len(entries)], entries[0]
    names = first.record.names
    columns = {
        key: [_cell(entry.record.get(key)) for entry in entries]
        for key in names
        if key not in first.keys and names.count(key) == 1
    }
    orders = _orders(columns, examples)
    has_sources = all("source" in entry.record.names for entry in entries)
    if not orders and not has_sources and any(e.record.get("id") is not None for e in entries):
        raise BenchError(
            f"The ids in {name} are not those of {split.name}, which `python -m bench export` "
            "writes. Without a field 'id', outputs go in order."
        )
    # A count of the rows says nothing against a field that puts them in another order.
    telling = {key: order for key, order in orders.items() if key == "id" or order != sorted(order)}
    if len(set(map(tuple, telling.values()))) > 1:
        raise BenchError(
            f"In {name}, the fields {' and '.join(map(repr, telling))} put the outputs in "
            "different orders. Remove the one that is not the task's."
        )
    for key, order in list(telling.items())[:1]:
        entries = [entries[place] for place in order]
        if key != "id":
            log.info("%s: the outputs are put in order by the field '%s'.", name, key)
    _require_sources(entries, examples, split.name)
    return entries


def _orders(columns: dict[str, list[str]], examples: Sequence[Example]) -> dict[str, _Order]:
    """By field. Sources are the surer sign, so they come before ids."""
    ids, sources = [example.id for example in examples], [wording(e.source) for e in examples]
    by_id = {
        key: order
        for key, cells in columns.items()
        if _NAME_OF_IDS.fullmatch(key)
        and (order := _match(cells, ids) or (_by_number(cells) if key != "id" else None))
    }
    if "id" in by_id and "source" in columns:  # Which is checked afterwards.
        return {"id": by_id["id"]}
    for key, cells in columns.items():
        if key not in by_id and (order := _match(list(map(wording, cells)), sources)):
            return {key: order}
    return by_id


def _match(cells: list[str], wanted: list[str]) -> _Order | None:
    """Repeats keep the order that they have."""
    places = defaultdict(list)
    for place in reversed(range(len(cells))):
        places[cells[place]].append(place)
    order = [places[each].pop() for each in wanted if places[each]]
    return order if len(order) == len(wanted) else None


def _by_number(cells: list[str]) -> _Order | None:
    """`request-1`, `request-2` and so on, from 0 or from 1, with none left out."""
    parts = [match.groups() for cell in cells if (match := _NUMBERED.fullmatch(cell))]
    if len(parts) < len(cells) or len({prefix for prefix, _ in parts}) > 1:
        return None
    numbers = [int(number) for _, number in parts]
    start = min(*numbers, 1)
    return _match(list(map(str, numbers)), [str(start + n) for n in range(len(cells))])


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
