"""Quora splits that other papers published, so that scores compare with theirs."""

from abc import abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

from bench.data.base import REFERENCE_METRICS, Example, Task, pairs_hash
from bench.data.download import fetch
from bench.data.text import json_records, read_text, split_lines
from bench.errors import BenchError


class _PublishedSplit(Task):
    """`url` is the folder to download from, in place of the authors' repository."""

    _url: str
    _folder: str  # Under `quora/`.
    _files: ClassVar[dict[str, list[str]]]  # For each split.
    _sha256: ClassVar[dict[str, str]]  # For each file, over the texts that are read from it.

    def __init__(self, url: str | None = None) -> None:
        self._url = str(url or self._url).rstrip("/")

    def default_metrics(self) -> Sequence[str]:
        return (*REFERENCE_METRICS, "ibleu", "rougeL", "meteor")

    @abstractmethod
    def _parse(self, text: str, name: str) -> list[list[str]]:
        """A row of texts for each example."""

    def _columns(self, split: str, data_dir: Path) -> list[list[list[str]]]:
        return [self._checked(self._locate(name, data_dir), name) for name in self._files[split]]

    def _checked(self, path: Path, name: str) -> list[list[str]]:
        rows = self._parse(read_text(path), str(path))
        if pairs_hash(rows) != self._sha256[name]:
            raise BenchError(f"{path} is not the published {name}: it is cut short or edited.")
        return rows

    def _locate(self, name: str, data_dir: Path) -> Path:
        folders = data_dir / self.name, data_dir / "quora" / self._folder
        paths = [folder / (name + end) for folder in folders for end in ("", ".gz")]
        if found := next(filter(Path.is_file, paths), None):
            return found
        return fetch(f"{self._url}/{name}", paths[0], lambda p: self._checked(p, name), "that file")


class QuoraDiffuSeq(_PublishedSplit):
    """The QQP split of DiffuSeq (Gong et al., 2023)."""

    name = "quora_diffuseq"
    splits = ("test", "dev")
    _url = (
        "https://raw.githubusercontent.com/Shark-NLP/DiffuSeq/"
        "4764c7c193b02718f41f8ca92924f041d1c441ce/datasets/QQP"
    )
    _folder = "diffuseq"
    _files: ClassVar = {"test": ["test.jsonl"], "dev": ["valid.jsonl"]}
    _sha256: ClassVar = {
        "test.jsonl": "f98aad7213be5a5fea1573401f7f830559ddfd235e4d4690afa86d1dc59702ea",
        "valid.jsonl": "a1c9f0f821071fa4b3d2e63fefc0d2838343fab0bec3f46fd4dfbbed4dcb1936",
    }

    def read(self, split: str, data_dir: Path) -> list[Example]:
        [rows] = self._columns(split, data_dir)
        return [Example(str(i), source, (target,)) for i, (source, target) in enumerate(rows)]

    def _parse(self, text: str, name: str) -> list[list[str]]:
        records = (record for _, record in json_records(text, name))
        return [[str(record.get(key)).strip() for key in ("src", "trg")] for record in records]


class QuoraUPSA(_PublishedSplit):
    """The test set of UPSA (Liu et al., 2020), which is lower-cased and tokenised."""

    name = "quora_upsa"
    _url = (
        "https://raw.githubusercontent.com/Liuxg16/UPSA/"
        "529dd7317dddab2b2e1c745ecb76dcff4933acb8/quora-results"
    )
    _folder = "upsa"
    _files: ClassVar = {"test": ["origin.txt", "ref.txt"]}
    _sha256: ClassVar = {
        "origin.txt": "50312b0752586df0312a8da94eadc62bf66de973dfce6b1f8557b7b59a105037",
        "ref.txt": "df34ff5e3db4734734aa88674656c442db327cdc1cc31d763754b9cb27fce67f",
    }
    _SIZE = 20_000  # origin.txt has more lines than were used.

    def read(self, split: str, data_dir: Path) -> list[Example]:
        examples: list[Example] = []
        for [source], [line] in zip(*self._columns(split, data_dir), strict=True):
            # The authors' scoring takes every "#" to part two references.
            references = tuple(filter(None, map(str.strip, line.split("#"))))
            examples.append(Example(str(len(examples)), source, references))
        return examples

    def _parse(self, text: str, name: str) -> list[list[str]]:
        return [[line.strip()] for line in split_lines(text)[: self._SIZE]]
