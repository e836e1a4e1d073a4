"""What the judge learns from: people's ratings, a model's sentences and labels, spoiled text."""

import random
import re
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from bench.core.text import wording
from bench.data.judgements import FLUENCY, MEANING, TUNE, Rated, read_set
from bench.data.tatoeba import TatoebaCorpus
from bench.files.text import read_text, split_lines
from bench.metrics.judge.pieces import Texts
from bench.metrics.judge.reading import plain
from bench.training.corpus import read_documents
from bench.training.judge.corruptions import OF_GRAMMAR, OF_MEANING, Corruption, corrupt
from bench.training.judge.unseen import Unseen

Item = TypeVar("Item")

WRITTEN = Path(__file__).with_name("written.tsv")
READINGS = Path(__file__).with_name("readings.tsv")

_HELD_OUT_ONE_IN = 8
_OF_FEW_SOURCES = ("tpme", "tpme_grammar", "demetr", "paranlu")
_SPOILED_FOR_EACH_GOOD = 2
_LOOSELY_VALID = 0.85  # ParaNLU asks only that a paraphrase play the same part in an inference.
_SENTENCE_BREAK = re.compile(r"(?<=[a-z]{2}[.?!])\s+(?=[A-Z])")
_CLEAN_SENTENCE = re.compile(r"[A-Z][A-Za-z0-9'’,-]*( [A-Za-z0-9][A-Za-z0-9'’,%-]*){3,59}[.?]")
_PERSONS = re.compile(r"\b(?:he|she|it|him|her|his|its|they|we|you|i)\b")


@dataclass(frozen=True)
class Lesson:
    """A pair or a single text, and the answers that are known for it, from 0 to 1."""

    texts: Texts
    same: float | None = None
    close: float | None = None
    fluent: float | None = None


def is_held_out(source: str, name: str = "") -> bool:
    """Kept from the adapter, to set the weights and pass marks on. A small set spares more."""
    one_in = _HELD_OUT_ONE_IN // 2 if name in _OF_FEW_SOURCES else _HELD_OUT_ONE_IN
    return zlib.crc32(wording(source).encode()) % one_in == 0


def written_groups() -> list[list[str]]:
    """A source; a light and a bold paraphrase; a near and a far miss; a broken sentence."""
    return [line.split("\t") for line in split_lines(read_text(WRITTEN))]


def readings(question: str) -> list[Rated]:
    """The suite's systems' outputs for the written sources, model-labelled 0, 1 or 2."""
    rows = [line.split("\t") for line in split_lines(read_text(READINGS))]
    return [
        Rated(source, (output,), (int(meaning if question == MEANING else fluency) / 2,))
        for _, source, output, meaning, fluency in rows
    ]


class Lessons:
    """Each kind yields its lessons in a random order, for the recipe to take as many as it asks."""

    def __init__(self, data_dir: Path, texts: Sequence[Path], unseen: Unseen, seed: int) -> None:
        self._data_dir, self._unseen, self._rng = data_dir, unseen, random.Random(seed)
        self._written = self._allowed(g for g in written_groups() if not is_held_out(g[0]))
        self._translations = self._allowed(_sharing_a_translation(data_dir))
        # As many from each file, or the largest would drown the questions.
        by_file = [self._shuffled(_sentences(path)) for path in texts]
        drawn = (text for row in zip(*by_file, strict=False) for text in row)
        self._sentences = [text for text in drawn if not unseen.holds_any([text])]

    def of_kind(self, kind: str) -> Iterator[Lesson]:
        """One that runs out starts again."""
        has_any = True
        while has_any:
            has_any = False
            for lesson in KINDS[kind](self):
                if not self._unseen.holds_any(lesson.texts):
                    has_any = True
                    yield lesson

    def parabank(self) -> Iterator[Lesson]:
        for rated in self._rated("parabank"):
            same = 1.0 if rated.rating >= 0.92 else 0.0 if rated.rating <= 0.55 else None
            yield Lesson(rated.texts, same, rated.rating)

    def paws(self) -> Iterator[Lesson]:
        return (Lesson(r.texts, same=r.rating) for r in self._rated("paws"))

    def stsb(self) -> Iterator[Lesson]:
        """Without the sentences of MRPC, which is for non-commercial use."""
        news = {wording(t) for r in read_set("mrpc", TUNE, self._data_dir) for t in r.texts}
        for rated in (r for r in self._rated("stsb") if news.isdisjoint(map(wording, r.texts))):
            same = 1.0 if rated.rating == 1 else 0.0 if rated.rating < 0.65 else None
            yield Lesson(rated.texts, same, rated.rating)

    def tpme(self) -> Iterator[Lesson]:
        return (Lesson(r.texts, same=r.rating) for r in self._rated("tpme"))

    def demetr(self) -> Iterator[Lesson]:
        """Each good translation, beside a few of the many ways in which it is spoiled."""
        rows, spoiled = self._rated("demetr"), defaultdict(list)
        for rated in (r for r in rows if r.rating == 0):
            spoiled[rated.source].append(Lesson(rated.texts, same=0))
        for rated in (r for r in rows if r.rating == 1):
            yield Lesson(rated.texts, same=1, close=1)
            yield from spoiled[rated.source][:_SPOILED_FOR_EACH_GOOD]

    def paranlu(self) -> Iterator[Lesson]:
        """Nine in ten are valid, so most of those are passed over."""
        for rated in self._rated("paranlu"):
            if rated.rating == 0 or self._rng.random() < 0.4:
                yield Lesson(rated.texts, same=_LOOSELY_VALID * rated.rating)

    def read_pairs(self) -> Iterator[Lesson]:
        return (Lesson(r.texts, same=r.rating) for r in self._to_teach(readings(MEANING)))

    def written_pairs(self) -> Iterator[Lesson]:
        for source, light, bold, near, far, _ in self._shuffled(self._written):
            yield from (Lesson((source, text), same=1, close=1) for text in (light, bold))
            yield from (Lesson((source, text), same=0) for text in (near, far))

    def spoiled_paraphrases(self) -> Iterator[Lesson]:
        """New words must not hide a fault."""
        for source, light, bold, *_ in self._shuffled(self._written):
            yield Lesson((light, bold), same=1)
            if spoiled := self._spoil(self._rng.choice([source, light, bold]), OF_MEANING):
                yield Lesson((source, spoiled), same=0)

    def translations(self) -> Iterator[Lesson]:
        for one, other in self._shuffled(self._translations):
            if self._rng.random() < 2 / 3:
                yield Lesson((one, other), same=1)
            elif spoiled := self._spoil(other, OF_MEANING):
                yield Lesson((one, spoiled), same=0)

    def spoiled_meaning(self) -> Iterator[Lesson]:
        """With a few copies and a few strangers, for the two ends of the scale."""
        for text in self._shuffled(self._sentences):
            if (draw := self._rng.random()) < 0.1:
                yield Lesson((text, text), same=1, close=1)
            elif draw < 0.2:
                yield Lesson((text, self._rng.choice(self._sentences)), same=0, close=0)
            elif spoiled := self._spoil(text, OF_MEANING):
                yield Lesson((text, spoiled), same=0)

    def cola(self) -> Iterator[Lesson]:
        return (Lesson(rated.outputs, fluent=rated.rating) for rated in self._rated("cola"))

    def parabank_grammar(self) -> Iterator[Lesson]:
        """Nine in ten are grammatical to everyone, so most of those are passed over."""
        for rated in self._rated("parabank_grammar"):
            if rated.rating <= 0.5 or (rated.rating == 1 and self._rng.random() < 0.15):
                yield Lesson(rated.outputs, fluent=rated.rating)

    def tpme_grammar(self) -> Iterator[Lesson]:
        return (Lesson(r.outputs, fluent=r.rating) for r in self._rated("tpme_grammar"))

    def read_grammar(self) -> Iterator[Lesson]:
        return (Lesson(r.outputs, fluent=r.rating) for r in self._to_teach(readings(FLUENCY)))

    def written_grammar(self) -> Iterator[Lesson]:
        """The source is left out, since some are written as carelessly as people ask."""
        for _, *sound, broken in self._shuffled(self._written):
            yield from (Lesson((text,), fluent=1) for text in self._rng.sample(sound, 2))
            yield Lesson((broken,), fluent=0)
            if spoiled := self._spoil(self._rng.choice(sound), OF_GRAMMAR):
                yield Lesson((spoiled,), fluent=0)

    def spoiled_grammar(self) -> Iterator[Lesson]:
        for text in self._shuffled(self._sentences):
            if self._rng.random() < 0.6:
                yield Lesson((text,), fluent=1)
            elif spoiled := self._spoil(text, OF_GRAMMAR):
                yield Lesson((spoiled,), fluent=0)

    def _rated(self, name: str) -> list[Rated]:
        return self._to_teach(read_set(name, TUNE, self._data_dir), name)

    def _to_teach(self, rows: Sequence[Rated], name: str = "") -> list[Rated]:
        kept = (r for r in rows if not is_held_out(r.texts[0], name))
        return self._shuffled([r for r in kept if not self._unseen.holds_any(r.texts)])

    def _allowed(self, groups: Iterable[Sequence[str]]) -> list[Sequence[str]]:
        """A test sentence takes its paraphrases and its spoiled forms out with it."""
        return [group for group in groups if not self._unseen.holds_any(group)]

    def _spoil(self, text: str, ways: Sequence[Corruption]) -> str | None:
        return corrupt(text, self._rng.choice(self._sentences), ways, self._rng)

    def _shuffled(self, items: Sequence[Item]) -> list[Item]:
        return self._rng.sample(items, len(items))


KINDS: dict[str, Callable[[Lessons], Iterator[Lesson]]] = {
    kind.__name__: kind
    for kind in (
        *(Lessons.parabank, Lessons.paws, Lessons.stsb, Lessons.written_pairs),
        *(Lessons.spoiled_paraphrases, Lessons.translations, Lessons.spoiled_meaning),
        *(Lessons.tpme, Lessons.demetr, Lessons.paranlu, Lessons.read_pairs),
        *(Lessons.cola, Lessons.parabank_grammar, Lessons.written_grammar, Lessons.spoiled_grammar),
        *(Lessons.tpme_grammar, Lessons.read_grammar),
    )
}


def _sentences(path: Path) -> list[str]:
    texts = (text for d in read_documents(path, r"\bquora\b") for text in (d.title, d.body))
    pieces = (piece for text in texts for piece in _SENTENCE_BREAK.split(text))
    return list(dict.fromkeys(filter(_CLEAN_SENTENCE.fullmatch, pieces)))


def _sharing_a_translation(data_dir: Path) -> list[tuple[str, str]]:
    """Two English sentences of Tatoeba with one French. French hides who "he" or "it" is."""
    by_french = defaultdict(list)
    for english, french in TatoebaCorpus(data_dir).pairs():
        if len(english.split()) >= 5:
            by_french[french].append(english)
    pairs = dict.fromkeys((group[0], group[-1]) for group in by_french.values() if len(group) > 1)
    return [(a, b) for a, b in pairs if _persons(a) == _persons(b) and _has_own_word(a, b)]


def _has_own_word(*pair: str) -> bool:
    """Each has a longer word that the other lacks."""
    one, other = (set(re.findall(r"\w{4,}", text.lower())) for text in pair)
    return bool(one - other and other - one)


def _persons(text: str) -> set[str]:
    return set(_PERSONS.findall(plain(text)))
