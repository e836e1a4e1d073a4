"""Moses tokenising and truecasing, and the way back to ordinary text."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

from bench.core.text import tidy

_SENTENCE_ENDS = {".", "?", "!"}
_INVISIBLE = re.compile("[\u200b\u00ad\ufeff]")
_WORD_WITH_MARKS = re.compile(r"\b\w+(?:[^\w\s]\w+)+")
_APOSTROPHES = str.maketrans("’‘", "''")  # Moses splits clitics at straight ones only.


def tokenize(text: str, lang: str) -> list[str]:
    text = tidy(_INVISIBLE.sub("", text)).translate(_APOSTROPHES)
    return list(_moses(lang)[0].tokenize(text, aggressive_dash_splits=True, escape=False))


def detokenize(words: list[str], lang: str) -> str:
    """Each sentence gets its capital back, unless its first word has one inside, like iPhone."""
    words = list(words)
    for position in _sentence_starts(words):
        if words[position].islower():
            words[position] = words[position][0].upper() + words[position][1:]
    return str(_moses(lang)[1].detokenize(words, unescape=False))


def close_up(text: str, source: str) -> str:
    """Take out the spaces that Moses puts into such words of the source as 12:30 and R&D."""
    for word in _WORD_WITH_MARKS.findall(source):
        parts = map(re.escape, re.split(r"(\W)", word))
        text = re.sub(rf"\b{' ?'.join(parts)}\b", lambda found: found[0].replace(" ", ""), text)
    return text


def learn_truecasing(sentences: Iterable[list[str]]) -> dict[str, str]:
    """From a lower-cased word to its commonest form inside a sentence."""
    counts: Counter[str] = Counter()
    for words in sentences:
        starts = set(_sentence_starts(words))
        counts.update(word for position, word in enumerate(words) if position not in starts)
    return {word.lower(): word for word, _ in reversed(counts.most_common())}


def truecase(words: list[str], forms: dict[str, str]) -> list[str]:
    """Only a sentence's first word changes, and only if its true form is known."""
    words = list(words)
    for position in _sentence_starts(words):
        words[position] = forms.get(words[position].lower(), words[position])
    return words


def _sentence_starts(words: list[str]) -> Iterator[int]:
    is_start = True
    for position, word in enumerate(words):
        if word in _SENTENCE_ENDS:
            is_start = True
        elif word[0].isalnum():
            if is_start:
                yield position
            is_start = False


@cache
def _moses(lang: str) -> tuple[Any, Any]:
    from sacremoses import MosesDetokenizer, MosesTokenizer

    return MosesTokenizer(lang), MosesDetokenizer(lang)
