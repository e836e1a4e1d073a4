"""Parallel corpora to train on. Each streams its pairs."""

import zipfile
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest
from pathlib import Path

import numpy as np

from bench.core.errors import BenchError
from bench.files.download import fetch
from bench.files.table import QUOTED_CELL
from bench.files.text import stream_lines, utf8_lines

Pair = tuple[str, str]

_PAIRS_TO_JUDGE = 10_000


class ParallelCorpus(ABC):
    #: The languages of a pair's two sides; None for the user's files.
    langs: tuple[str, str] | None = ("en", "fr")

    @abstractmethod
    def files(self) -> list[Path]:
        """What it reads, downloaded if need be."""

    @abstractmethod
    def pairs(self) -> Iterator[Pair]: ...


class UserCorpus(ParallelCorpus):
    """Two files that go line for line, or one with a tab between the sides and no header."""

    langs = None

    def __init__(self, paths: Sequence[str | Path]) -> None:
        self._paths = [Path(path).expanduser() for path in paths]

    def files(self) -> list[Path]:
        for path in self._paths:
            if not path.is_file():
                raise BenchError(f"No such file: {path}.")
        return self._paths

    def pairs(self) -> Iterator[Pair]:
        if len(self._paths) == 1:
            return _unquoted(tab_separated(stream_lines(self._paths[0]), str(self._paths[0])))
        one, other = self._paths
        return aligned(stream_lines(one), stream_lines(other), str(one), str(other))


class OpusSample(ParallelCorpus):
    """A fixed random sample of an English-French corpus in OPUS's Moses format."""

    def __init__(
        self, data_dir: Path, name: str, version: str, size: int, url: str | None = None
    ) -> None:
        self._path, self._size = data_dir / "opus" / f"{name}.en-fr.txt.zip", size
        self._url = url or f"https://object.pouta.csc.fi/OPUS-{name}/{version}/moses/en-fr.txt.zip"

    def files(self) -> list[Path]:
        return [fetch({self._url: self._path}, _members, f"that file, as {self._path.name},")]

    def pairs(self) -> Iterator[Pair]:
        rng, total = np.random.default_rng(0), sum(1 for _ in self._all_pairs())
        chosen = set(rng.choice(total, min(self._size, total), replace=False).tolist())
        return (pair for index, pair in enumerate(self._all_pairs()) if index in chosen)

    def _all_pairs(self) -> Iterator[Pair]:
        [path] = self.files()
        names = _members(path)
        with zipfile.ZipFile(path) as archive:
            english, french = (utf8_lines(archive.open(name), name) for name in names)
            yield from aligned(english, french, *names)


def aligned(
    first: Iterable[str], second: Iterable[str], first_name: str, second_name: str
) -> Iterator[Pair]:
    """Blank lines past the end of the other file are no fault."""
    counts, is_longer = [0, 0], False
    for one, other in zip_longest(first, second):
        counts = [counts[0] + (one is not None), counts[1] + (other is not None)]
        if one is None or other is None:
            is_longer |= bool((one or other or "").strip())
        else:
            yield one, other
    if is_longer:
        raise BenchError(
            f"{first_name} has {counts[0]:,} lines, but {second_name} has {counts[1]:,}. "
            "They must go line for line."
        )


def tab_separated(lines: Iterable[str], name: str) -> Iterator[Pair]:
    """The first two columns."""
    for number, line in enumerate(lines, start=1):
        if line.strip():
            one, tab, rest = line.partition("\t")
            if not tab:
                raise BenchError(
                    f"{name}, line {number}: expected a tab between the two languages."
                )
            yield one, rest.partition("\t")[0]


def _unquoted(pairs: Iterator[Pair]) -> Iterator[Pair]:
    """Undo a spreadsheet's quoting, if the first pairs show it. Elsewhere a quote is text."""
    opening = list(islice(pairs, _PAIRS_TO_JUDGE))
    cells = [cell for pair in opening for cell in pair if cell]
    marked = [cell for cell in cells if '"' in cell]
    is_quoted = all(map(QUOTED_CELL.fullmatch, marked)) and (
        len(marked) == len(cells) or any('""' in cell for cell in marked)
    )

    def text(cell: str) -> str:
        is_wrapped = is_quoted and QUOTED_CELL.fullmatch(cell)
        return cell.strip()[1:-1].replace('""', '"') if is_wrapped else cell

    for one, other in chain(opening, pairs):
        yield text(one), text(other)


def _members(path: Path) -> list[str]:
    try:
        with zipfile.ZipFile(path) as archive:
            names = [
                name for end in (".en", ".fr") for name in archive.namelist() if name.endswith(end)
            ]
    except zipfile.BadZipFile:
        names = []
    if len(names) != 2:
        raise BenchError(f"{path} is not a zip file with one .en and one .fr file.")
    return names
