"""When two texts count as the same."""

import unicodedata
from collections.abc import Iterable

import regex

STRAIGHT_QUOTES = str.maketrans("‘’“”„«»", '\'\'"""""')
#: A letter of a script that puts no spaces between its words, as a pattern of `regex`.
UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_NOT_WORDING = regex.compile(r"[\p{P}\p{Z}\p{C}`]+")  # Treebank tokenisers quote with ``.


def tidy(text: str) -> str:
    """Composed accents and single plain spaces, so that texts which look alike are equal."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def wording(text: str) -> str:
    """What is left without case, spacing and punctuation."""
    return str(_NOT_WORDING.sub("", unicodedata.normalize("NFC", text).casefold()))


def lacks_spaces(texts: Iterable[str]) -> bool:
    """Whether they are mostly in such a script, and have not been cut into words."""
    words = [word for text in texts for word in text.split()]
    unspaced = [count for word in words if (count := len(regex.findall(UNSPACED, word)))]
    return 2 * sum(unspaced) > sum(map(len, words)) and sum(unspaced) > 5 * len(unspaced)
