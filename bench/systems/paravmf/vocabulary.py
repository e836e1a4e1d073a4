"""One vocabulary for both languages, with a start token for each."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

PAD, UNKNOWN, END = range(3)  # The first as the transformer's padding has it.
_SPECIAL = ("<pad>", "<unk>", "</s>")
UNKNOWN_WORD = _SPECIAL[UNKNOWN]
FIRST_WORD = len(_SPECIAL) + 2


@dataclass(frozen=True)
class Vocabulary:
    langs: list[str]
    words: list[str]  # From id `FIRST_WORD` on, commonest first.
    counts: dict[str, list[int]]  # Of each word, in each language's text.

    @classmethod
    def of(cls, counts: dict[str, Counter[str]], size: int, min_count: int) -> "Vocabulary":
        totals: Counter[str] = Counter()
        for each in counts.values():
            totals.update(each)  # Unlike a sum, this keeps a count of 0.
        common = sorted(totals, key=lambda word: (-totals[word], word))[: size - FIRST_WORD]
        words = [word for word in common if totals[word] >= min_count]
        return cls(list(counts), words, {lang: [c[w] for w in words] for lang, c in counts.items()})

    def __len__(self) -> int:
        return FIRST_WORD + len(self.words)

    def start(self, lang: str) -> int:
        """The token that asks for output in `lang`."""
        return len(_SPECIAL) + self.langs.index(lang)

    def encode(self, words: Iterable[str]) -> list[int]:
        return [self._ids.get(word, UNKNOWN) for word in words]

    def decode(self, ids: Sequence[int]) -> list[str]:
        return [self.words[i - FIRST_WORD] if i >= FIRST_WORD else UNKNOWN_WORD for i in ids]

    def ids_of(self, lang: str) -> list[int]:
        return [FIRST_WORD + index for index, count in enumerate(self.counts[lang]) if count]

    def foreign_ids(self, lang: str) -> list[int]:
        """The words that only the other language's text has."""
        [other] = (counts for each, counts in self.counts.items() if each != lang)
        pairs = enumerate(zip(self.counts[lang], other, strict=True), start=FIRST_WORD)
        return [index for index, (own, theirs) in pairs if theirs and not own]

    @cached_property
    def _ids(self) -> dict[str, int]:
        return {word: index for index, word in enumerate(self.words, start=FIRST_WORD)}
