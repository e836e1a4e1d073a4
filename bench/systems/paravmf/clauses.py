"""Cutting a text into stretches short enough to reword, and finding the words that must stay."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from bench.core.text import tidy
from bench.systems.paravmf import moses
from bench.systems.paravmf.vocabulary import UNKNOWN

if TYPE_CHECKING:
    from bench.systems.paravmf.checkpoint import Lexicon

_LONG_SENTENCE = 12  # Words. A longer one is cut at its commas too.
_FEWEST_WORDS, _MOST_WORDS = 2, 30  # Any other clause stays as it is.
_NO_TITLE = "".join(
    rf"(?<!\b{title})" for title in ("[A-HJ-Z]", "M[rs]", "Mrs", "Dr", "St", "Prof")
)
_BREAK = re.compile(
    rf"(?:{_NO_TITLE}\.|[?!…])[.?!…]*(?=\s|$)|"
    r"""["“”«»()\[\]{}—–\n]|\s-+\s|[;:](?=\s)|(?<!\S)['‘](?=\w)"""
)
_COMMA = re.compile(r",\s")
_UNFINISHED = re.compile(r"[\w,;:—–)(-] *$")
_TRIMMED = re.compile(r"[^\s,.'’](?:.*[^\s,])?", re.DOTALL)
# Moses would split 12:30, R&D, U.S or 5%, and put spaces in them on the way back.
_PLAIN_WORD = re.compile(r"[^\W\d_]+(?:['’-][^\W\d_]+)*")
_STAND_IN = "Qqqkeptqqq"


class Rewording(NamedTuple):
    text: str
    doubt: float  # In nats.


@dataclass(frozen=True, eq=False)
class Clause:
    start: int  # In the text, without the punctuation around it.
    end: int
    lang: str
    words: list[str]  # Truecased, and closed like a sentence.
    ids: list[int]
    has_capital: bool

    def render(self, ids: list[int], lexicon: Lexicon) -> str:
        """`ids` as text for this clause's place. Unknown words come back in their order."""
        unknown = (word for word, i in zip(self.words, self.ids, strict=True) if i == UNKNOWN)
        known = zip(ids, lexicon.vocabulary.decode(ids), strict=True)
        words = [next(unknown) if i == UNKNOWN else word for i, word in known][:-1]
        text = moses.detokenize(words, self.lang)
        return text if self.has_capital else words[0][0] + text[1:]


def find_clauses(text: str, lang: str, lexicon: Lexicon) -> Iterator[Clause]:
    for sentence in _between(_BREAK, text, 0, len(text)):
        is_long = len(text[slice(*sentence)].split()) > _LONG_SENTENCE
        for span in _between(_COMMA, text, *sentence) if is_long else [sentence]:
            found = _TRIMMED.search(text, *span)
            if found and _FEWEST_WORDS <= len(found[0].split()) <= _MOST_WORDS:
                clause = _clause(found, lang, lexicon)
                # Moses spaces some symbols anew, as in `5 € a day`. Such a clause stays as it is.
                if clause and _plain(clause.render(clause.ids, lexicon)) == _plain(found[0]):
                    yield clause


def _clause(found: re.Match[str], lang: str, lexicon: Lexicon) -> Clause | None:
    text, start = found.string, found.start()
    words = _tokenize(found[0], lang)
    if not words:
        return None
    # A capital inside a sentence, or a second one as in `US`, marks a name.
    is_inside = _UNFINISHED.search(text, max(0, start - 4), start)
    if not is_inside and not any(map(str.isupper, words[0][1:])):
        words = moses.truecase(words, lexicon.truecasing[lang])
    mark = text[found.end() :].lstrip()[:1]
    words.append(mark if mark in ("?", "!") else ".")
    ids, has_capital = lexicon.vocabulary.encode(words), not is_inside and not found[0][0].islower()
    return None if ids[-1] == UNKNOWN else Clause(*found.span(), lang, words, ids, has_capital)


def _plain(text: str) -> str:
    return tidy(text).replace("’", "'").replace(" ,", ",")


def _between(
    separator: re.Pattern[str], text: str, start: int, end: int
) -> Iterator[tuple[int, int]]:
    for match in separator.finditer(text, start, end):
        yield start, match.start()
        start = match.end()
    yield start, end


def _tokenize(text: str, lang: str) -> list[str]:
    """As Moses does, but a stretch with digits or symbols stays one token."""
    whole: list[str] = []

    def hide(match: re.Match[str]) -> str:
        if _PLAIN_WORD.fullmatch(match[0]) and _STAND_IN not in match[0]:
            return match[0]
        whole.append(match[0])
        return _STAND_IN

    words = moses.tokenize(re.sub(r"\S*[^\s,]", hide, tidy(text)), lang)
    return [whole.pop(0) if word == _STAND_IN else word for word in words]
