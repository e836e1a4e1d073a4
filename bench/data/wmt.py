"""Segment-level judgements of WMT's metrics task: which of two translations is the better?"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from bench.core.errors import BenchError
from bench.files.documents import json_objects
from bench.files.download import find
from bench.files.text import read_bytes, stream_lines

_RANKINGS, _WITH_TEXTS = "RR-seglevel*.csv", "*.darr.jsonl"
_PLACES = ("", "manual-evaluation/", "*/manual-evaluation/")
_ROW = re.compile(r"([a-z]+-[a-z]+) ([\w.-]+) (\d{1,9}) ([\w.+-]+) ([\w.+-]+)")


@dataclass(frozen=True)
class Judgement:
    reference: str
    better: str
    worse: str


@dataclass(frozen=True)
class Judgements:
    """Those of one language pair, segment by segment."""

    pair: str  # Such as de-en.
    test_set: str  # Such as newstest2018; or the file, if it names none.
    segments: list[list[Judgement]]


def read_judgements(folder: Path, pair: str) -> Judgements:
    """From WMT's own layout, or from `<pair>.darr.jsonl` with `ref`, `better` and `worse`."""
    for path in _files(folder, _WITH_TEXTS.replace("*", pair)):
        return Judgements(pair, path.name, _with_texts(path))
    if not (paths := _files(folder, _RANKINGS)):
        raise BenchError(
            f"{folder} has neither RR-seglevel.csv nor {pair}.darr.jsonl. Unpack WMT's metrics "
            "task there (see docs/correlation.md), or set judgements=FOLDER."
        )
    rows = list(_rankings(paths[0]))
    ours = [row[1:] for row in rows if row[0] == pair]
    if len(test_sets := {row[0] for row in ours}) != 1:
        known = ", ".join(sorted({f"{row[0]} ({row[1]})" for row in rows})) or "nothing"
        raise BenchError(f"{paths[0]} must judge one test set of {pair}; it has {known}.")
    [test_set] = test_sets
    references = _lines(folder, f"{test_set}-{pair.replace('-', '')}-ref.{pair.partition('-')[2]}")

    @cache
    def outputs(system: str) -> list[str]:
        name = f"{test_set}.{system.removesuffix(f'.{pair}')}.{pair}"
        if len(lines := _lines(folder, name)) != len(references):
            raise BenchError(f"{name} has {len(lines)} lines, and its reference {len(references)}.")
        return lines

    segments: dict[int, list[Judgement]] = {}
    for _, number, better, worse in ours:
        if not 0 <= (line := int(number) - 1) < len(references):
            raise BenchError(f"{paths[0]} judges segment {number}, of {len(references)}.")
        judgement = Judgement(references[line], outputs(better)[line], outputs(worse)[line])
        segments.setdefault(line, []).append(judgement)
    return Judgements(pair, test_set, [segments[line] for line in sorted(segments)])


def _files(folder: Path, pattern: str) -> list[Path]:
    """Not in any subfolder, which may hold another year's."""
    patterns = (place + pattern + end for place in _PLACES for end in ("", ".gz"))
    paths = [path for each in patterns for path in sorted(folder.glob(each))]
    if len({str(path).removesuffix(".gz") for path in paths}) > 1:
        raise BenchError(f"Keep one file of judgements: {', '.join(map(str, paths))}.")
    return paths


def _rankings(path: Path) -> Iterator[tuple[str, ...]]:
    """Language pair, test set, segment (from 1), better system, worse system."""
    for number, line in enumerate(stream_lines(path), start=1):
        cells = line.split()
        if match := _ROW.fullmatch(" ".join(cells)):
            yield match.groups()
        elif cells and cells[0] != "LP":
            raise BenchError(f"{path}, line {number}: expected LP DATA SID BETTER WORSE.")


def _lines(folder: Path, name: str) -> list[str]:
    if not (path := find(folder, [name])):
        raise BenchError(f"{name} is nowhere under {folder}.")
    return [line.strip() for line in stream_lines(path)]


def _with_texts(path: Path) -> list[list[Judgement]]:
    segments: dict[str, list[Judgement]] = {}
    for record in json_objects(read_bytes(path), str(path)):
        texts = [record.value.get(key) for key in ("ref", "better", "worse")]
        if not all(isinstance(text, str) for text in texts):
            raise BenchError(f"{record.place}: expected the texts ref, better and worse.")
        judgement = Judgement(*(str(text).strip() for text in texts))
        segments.setdefault(judgement.reference, []).append(judgement)
    if not segments:
        raise BenchError(f"{path} has no judgements.")
    return list(segments.values())
