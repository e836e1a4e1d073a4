"""Running text as token ids, with the documents and titles that windows are cut from."""

import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bench.core.errors import BenchError
from bench.files.documents import json_objects
from bench.files.text import format_suffix, read_bytes, read_text, split_lines
from bench.models.lm.vocabulary import Vocabulary

Ids = NDArray[np.int64]

_TITLE_WORDS = range(4, 26)
_PARAGRAPH_BREAK = re.compile(r"\n\s*\n")
_PLAIN_DOCUMENT_WORDS = 400
_HELD_OUT_ONE_IN = 50


@dataclass(frozen=True)
class Document:
    title: str  # Empty where there is none.
    body: str


class Corpus:
    """Documents laid end to end. Line breaks become spaces, since decoding bans them."""

    def __init__(self, documents: Sequence[Document], vocabulary: Vocabulary) -> None:
        bodies: list[Ids] = []
        for start in range(0, len(documents), 1000):
            texts = [f" {document.body}" for document in documents[start : start + 1000]]
            bodies += [np.array(ids, np.int64) for ids in vocabulary.encode_batch(texts)]
        self.ids: Ids = np.concatenate([np.zeros(0, np.int64), *bodies])
        self.starts: Ids = np.cumsum([0, *map(len, bodies)])  # [documents + 1]
        # In quotes, as Reflective Decoding frames a source.
        self.titles = {
            index: np.array(vocabulary.encode(f' "{document.title}"'), np.int64)
            for index, document in enumerate(documents)
            if document.title
        }
        self.titled = list(self.titles)

    def cut(self, start: int, length: int) -> Ids:
        return self.ids.take(np.arange(start, start + length), mode="wrap")

    def random_window(self, length: int, rng: np.random.Generator) -> Ids:
        """A window that stays within one document, unless the document is shorter."""
        document = np.searchsorted(self.starts, rng.integers(len(self.ids)), side="right") - 1
        start, end = self.starts[document], self.starts[document + 1]
        return self.cut(int(rng.integers(start, max(start, end - length) + 1)), length)


def read_documents(path: Path, exclude: str | None = None) -> list[Document]:
    """JSON lines with `text` and maybe `title`, or plain text; without any that match `exclude`."""
    is_json = format_suffix(path) in ("jsonl", "ndjson", "json")
    documents = list(_json_documents(path) if is_json else _plain_documents(read_text(path)))
    if exclude:
        unwanted = re.compile(exclude, re.IGNORECASE)
        documents = [d for d in documents if not unwanted.search(f"{d.title} {d.body}")]
    if not documents:
        raise BenchError(f"{path} holds no text to train on.")
    return documents


def hold_out(documents: Sequence[Document]) -> tuple[list[Document], list[Document]]:
    """Training and held-out documents, by content, so that duplicates fall on one side."""
    checksums = [zlib.crc32(d.body.encode()) % _HELD_OUT_ONE_IN for d in documents]
    lowest = min(checksums)  # 0 in any large corpus; a small one still holds something out.
    held_out = [d for d, checksum in zip(documents, checksums, strict=True) if checksum == lowest]
    training = [d for d, checksum in zip(documents, checksums, strict=True) if checksum != lowest]
    return (training, held_out) if training else (held_out, [])


def _json_documents(path: Path) -> Iterator[Document]:
    for record in json_objects(read_bytes(path), str(path)):
        body, title = record.value.get("text"), record.value.get("title")
        if not isinstance(body, str):
            raise BenchError(f"{record.place}: expected a `text` field holding text.")
        if not isinstance(title, str):
            title, *rest = _PARAGRAPH_BREAK.split(body, maxsplit=1)
            if rest and len(title.split()) in _TITLE_WORDS:
                body = rest[0]
            else:
                title = ""
        if body.strip():
            usable = len(title.split()) in _TITLE_WORDS
            yield Document(" ".join(title.split()) if usable else "", " ".join(body.split()))


def _plain_documents(text: str) -> Iterator[Document]:
    words: list[str] = []
    for line in split_lines(text):
        words += line.split()
        if len(words) >= _PLAIN_DOCUMENT_WORDS:
            yield Document("", " ".join(words))
            words = []
    if words:
        yield Document("", " ".join(words))
