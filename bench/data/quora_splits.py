"""Quora splits that other papers published, so that scores compare with theirs."""

from abc import abstractmethod
from pathlib import Path
from typing import ClassVar

from bench.data.base import REFERENCE_METRICS, Example
from bench.data.checked import PublishedTask, published_lines
from bench.files.documents import json_objects
from bench.files.download import find
from bench.files.text import read_bytes, read_text, split_lines


class _PublishedSplit(PublishedTask):
    _folder: str  # Under `quora/`.
    _sha256: ClassVar[dict[str, str]]  # For each file, over the lines that are read from it.
    _spare_urls: ClassVar[dict[str, str]] = {}  # By file. A user's `url` has none.
    _usual_metrics = (*REFERENCE_METRICS, "ibleu", "rougeL", "meteor")

    @abstractmethod
    def _parse(self, path: Path) -> list[str]: ...

    def _lines(self, name: str, data_dir: Path) -> list[str]:
        own, beside = data_dir / self.name, data_dir / "quora" / self._folder
        folder = beside if find(beside, [name]) and not find(own, [name]) else own
        spare = self._spare_urls.get(name) if self._url == type(self)._url else None
        sha256 = self._sha256[name]
        return published_lines(folder, name, self._url, sha256, self._parse, spare_url=spare)


class QuoraDiffuSeq(_PublishedSplit):
    """The QQP split of DiffuSeq (Gong et al., 2023)."""

    name = "quora_diffuseq"
    splits = ("test", "dev")
    _url = (
        "https://raw.githubusercontent.com/Shark-NLP/DiffuSeq/"
        "4764c7c193b02718f41f8ca92924f041d1c441ce/datasets/QQP"
    )
    # Only an unmerged pull request holds that commit. Others keep copies of the files.
    _spare_urls: ClassVar = {
        "test.jsonl": "https://raw.githubusercontent.com/zzbuzzard/GuideDiffuSeq/"
        "31ff4978cec26d63d6b141574e16f5b3279f58d1/datasets/QQP",
        "valid.jsonl": "https://raw.githubusercontent.com/juldyzmurat/DiffuSeq/"
        "a3781b3ce176ac851e15b0de443d4dbef1def2c5/datasets/QQP",
    }
    _folder = "diffuseq"
    _sha256: ClassVar = {
        "test.jsonl": "f98aad7213be5a5fea1573401f7f830559ddfd235e4d4690afa86d1dc59702ea",
        "valid.jsonl": "a1c9f0f821071fa4b3d2e63fefc0d2838343fab0bec3f46fd4dfbbed4dcb1936",
    }

    def read(self, split: str, data_dir: Path) -> list[Example]:
        lines = self._lines("test.jsonl" if split == "test" else "valid.jsonl", data_dir)
        pairs = enumerate(line.split("\t") for line in lines)
        return [Example(str(index), source, (target,)) for index, (source, target) in pairs]

    def _parse(self, path: Path) -> list[str]:
        records = json_objects(read_bytes(path), str(path))
        return ["\t".join(str(r.get(key)).strip() for key in ("src", "trg")) for r in records]


class QuoraUPSA(_PublishedSplit):
    """The test set of UPSA (Liu et al., 2020), which is lower-cased and tokenised.

    `as_published` leaves the authors' misplaced references where they are, as their scores do.
    """

    name = "quora_upsa"
    _url = (
        "https://raw.githubusercontent.com/Liuxg16/UPSA/"
        "529dd7317dddab2b2e1c745ecb76dcff4933acb8/quora-results"
    )
    _folder = "upsa"
    _sha256: ClassVar = {
        "origin.txt": "50312b0752586df0312a8da94eadc62bf66de973dfce6b1f8557b7b59a105037",
        "ref.txt": "df34ff5e3db4734734aa88674656c442db327cdc1cc31d763754b9cb27fce67f",
        "gen.txt": "73ce8b7b00126e601f589c51a810e9974da801fbcc391f7bed746f84ef1666d7",
    }
    _SIZE = 20_000  # origin.txt has more lines than were used.
    _MISPLACED = 9  # The first source's reference is the last of these, and the rest are one early.

    def __init__(self, url: str | None = None, as_published: bool = False) -> None:
        super().__init__(url)
        self._as_published = as_published

    def read(self, split: str, data_dir: Path) -> list[Example]:
        sources, lines = (self._lines(name, data_dir) for name in ("origin.txt", "ref.txt"))
        if not self._as_published:
            lines.insert(0, lines.pop(self._MISPLACED - 1))
        examples: list[Example] = []
        for source, line in zip(sources, lines, strict=True):
            # The authors' scoring takes every "#" to part two references.
            references = tuple(filter(None, map(str.strip, line.split("#"))))
            examples.append(Example(str(len(examples)), source, references))
        return examples

    def outputs(self, data_dir: Path) -> list[str]:
        """UPSA's own, one for each example."""
        return self._lines("gen.txt", data_dir)

    def _parse(self, path: Path) -> list[str]:
        return [line.strip() for line in split_lines(read_text(path))[: self._SIZE]]
