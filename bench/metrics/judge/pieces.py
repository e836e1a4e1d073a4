"""Long texts in aligned pieces. The judge learned from sentences, and overlooks a fault in more."""

from collections.abc import Iterator

import regex

Texts = tuple[str, ...]  # One, or a pair.

_MOST_WORDS = 60
_ABBREVIATION = r"\b(?:\p{L}|mrs?|ms|dr|prof|st|vs|no|fig|al|inc|ltd)\."
_SENTENCE_END = regex.compile(rf"(?<=[.?!])(?<!{_ABBREVIATION}) ")
_FEWEST_WORDS = 3  # Or a closing quote, or the end of an address, would be a sentence.
_TELLING_WORD = regex.compile(r"\b\w{4,5}")  # The start of a longer word stands for its forms.
_CUTS_TO_TRY = 5


def pieces(texts: Texts) -> Iterator[Texts]:
    """Halves them at the ends of sentences, until they are short or one has no end to cut at."""
    is_short = all(len(text.split()) <= _MOST_WORDS for text in texts)
    if is_short or not all(halves := [_halves_near_the_middle(text) for text in texts]):
        yield texts
        return
    if len(texts) == 1:
        best = [halves[0][0]]
    else:
        best = max(([one, other] for one in halves[0] for other in halves[1]), key=_alignment)
    for side in zip(*best, strict=True):
        yield from pieces(side)


def _halves_near_the_middle(text: str) -> list[tuple[str, str]]:
    """The nearest first."""
    ends = sorted(_SENTENCE_END.finditer(text), key=lambda end: abs(2 * end.start() - len(text)))
    halves = [(text[: end.start()], text[end.end() :]) for end in ends[:_CUTS_TO_TRY]]
    return [each for each in halves if all(map(_has_enough_words, each))]


def _has_enough_words(text: str) -> bool:
    return len(regex.findall(r"\w+", text)) >= _FEWEST_WORDS


def _alignment(halves: list[tuple[str, str]]) -> float:
    """The words that both texts have on the same side, less a tenth of those that are uneven."""
    total = 0.0
    for one, other in zip(*halves, strict=True):
        total += len(set(_TELLING_WORD.findall(one)) & set(_TELLING_WORD.findall(other)))
    (one, rest), (other, other_rest) = ((len(a.split()), len(b.split())) for a, b in halves)
    return total - abs(one * (other + other_rest) / (one + rest) - other) / 10
