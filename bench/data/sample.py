"""Fifty model-written pairs that ship with the package, for trying things without a download."""

from collections.abc import Sequence
from pathlib import Path

from bench.data.base import REFERENCE_METRICS, Example, Task
from bench.data.text import json_records, read_text

_FILE = Path(__file__).with_name("sample.jsonl")


class Sample(Task):
    name = "sample"

    def default_metrics(self) -> Sequence[str]:
        return REFERENCE_METRICS

    def read(self, split: str, data_dir: Path) -> list[Example]:
        records = json_records(read_text(_FILE), _FILE.name)
        return [Example(str(line), r["source"], r["references"]) for line, r in records]
