"""When two texts count as the same."""

import unicodedata

import regex

_NOT_WORDING = regex.compile(r"[\p{P}\p{Z}\p{C}`]+")  # Treebank tokenisers quote with ``.


def tidy(text: str) -> str:
    """Composed accents and single plain spaces, so that texts which look alike are equal."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def wording(text: str) -> str:
    """What is left without case, spacing and punctuation."""
    return str(_NOT_WORDING.sub("", unicodedata.normalize("NFC", text).casefold()))
