"""When two texts count as the same."""

import unicodedata
from collections.abc import Iterable

import regex

from bench.core.twins import without_twins

STRAIGHT_QUOTES = str.maketrans("‘’“”„«»", '\'\'"""""')
#: A letter of a script that puts no spaces between its words, as a pattern of `regex`.
UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_NOT_WORDING = regex.compile(r"[\p{P}\p{Z}\p{C}`]+")  # Treebank tokenisers quote with ``.
_PLAIN_MARKS = (
    STRAIGHT_QUOTES
    | dict.fromkeys(map(ord, "‚‛‹›′‵´ʹʻʼʽˈˊˋ՚ꞌ❛❜"), "'")
    | dict.fromkeys(map(ord, "‟″‶ʺˮ〝〞❝❞"), '"')
    | dict.fromkeys(map(ord, "‐‑‒–⁃˗−"), "-")
    | dict.fromkeys(map(ord, "⁄∕"), "/")
    | dict.fromkeys(map(ord, "\u2800\u3164\uffa0"), " ")  # Blanks that are not white space.
)
_INVISIBLE = regex.compile(r"[\p{Default_Ignorable_Code_Point}\ufff9-\ufffb]|(?![\t-\r\x85])\p{Cc}")
_SECOND_DOT = regex.compile(r"(?<=[ij])\u0307+")  # It is drawn on top of the first.


def fold(text: str) -> str:
    """Plain Unicode forms, quotes and hyphens, with no invisible characters or look-alike letters.

    Case, accents and line breaks stay, and so do words that really are in another script.
    """
    if text.isascii():
        return text if text.isprintable() else str(_INVISIBLE.sub("", text))
    # Marks go before and after: decomposing turns "´" into an accent, and "½" into "1⁄2".
    text = _INVISIBLE.sub("", text.translate(_PLAIN_MARKS))
    text = unicodedata.normalize("NFKD", text).translate(_PLAIN_MARKS)
    return unicodedata.normalize("NFC", _SECOND_DOT.sub("", without_twins(text)))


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
