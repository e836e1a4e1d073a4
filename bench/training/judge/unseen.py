"""The sentences that the judge must never learn from."""

import csv
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path

from bench.core.errors import BenchError
from bench.core.text import wording
from bench.data import (
    ANLG,
    IWSLT,
    ParaNMT,
    Quora,
    QuoraDiffuSeq,
    QuoraUPSA,
    Sample,
    Tatoeba,
    Twitter,
)
from bench.data.judgement_files import NotAtHand
from bench.data.judgements import REPORT, SETS, read_set
from bench.files.text import stream_lines


class Unseen:
    """Those of the tasks' test splits, of Quora's dev split and of every reporting split."""

    def __init__(self, data_dir: Path, tables: Iterable[Path]) -> None:
        """Every cell of the CSV files `tables` counts too."""
        cells = (cell for path in tables for row in csv.reader(stream_lines(path)) for cell in row)
        self._wordings = set(map(wording, chain(_texts(data_dir), cells)))

    def holds_any(self, texts: Iterable[str]) -> bool:
        return not self._wordings.isdisjoint(filter(None, map(wording, texts)))


def _texts(data_dir: Path) -> Iterator[str]:
    tasks = (ANLG, IWSLT, ParaNMT, Quora, QuoraDiffuSeq, QuoraUPSA, Sample, Tatoeba)
    examples = [example for task in tasks for example in task().examples(None, data_dir)]
    with suppress(BenchError):  # Its authors give it out on request.
        examples += Twitter().examples("test", data_dir)
    for example in [*examples, *Quora().examples("dev", data_dir)]:
        yield from (*example.source.splitlines(), *example.references)
    for name in SETS:
        with suppress(NotAtHand):  # It cannot be reported on either.
            for rated in read_set(name, REPORT, data_dir):
                yield from rated.texts
