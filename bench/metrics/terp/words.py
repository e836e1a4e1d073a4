"""How TERp cuts a text into words, and which words it takes for the same."""

import re
from functools import cache, lru_cache
from typing import Any

from bench.metrics.synsets import synsets_of

# Snover et al.'s list, which is part of the metric: a shift must move some other word.
_STOP_LIST = """
    . , " ' ( ) & ! ? - $ : ; + a about actually after again ago ah all also although am among
    an and any anyone anything are as at away be been before being between bit but by can center
    could did do does done down during each either else entire even every everything fact few
    for from got had has have having here if in indeed into is it its itself just kind kinds let
    located many might more most mostly much must neither nor of off often oh on ones onto or
    other others ours out over perhaps please plenty really regarding same self set shall should
    so some somebody something sometimes sort still such surely t than that the them then there
    these thing this those though till to too type types um until up upon via was way ways were
    what whether while will with within would yet yourself
"""
STOP_WORDS = frozenset(_STOP_LIST.split())
_SPLITS = [
    (re.compile(r"([!-&(-+/:-@\[-`{-~])"), r" \1 "),  # ASCII's marks, but for ' - . and the comma.
    (re.compile(r"'s(?!\S)"), " 's"),
    (re.compile(r"(?<=\d)-"), " - "),
    (re.compile(r"(?<!\S)([^\s.]+)\.(?!\S)"), r"\1 ."),  # So u.s. stays whole.
    (re.compile(r"(?<!\S)([^\s,]+),(?!\S)"), r"\1 ,"),
]


def tokenize(text: str) -> tuple[str, ...]:
    text = text.lower()
    for pattern, spaced in _SPLITS:
        text = pattern.sub(spaced, text)
    return tuple(text.split())


@lru_cache(maxsize=2**18)
def are_alike(one: str, other: str) -> bool:
    """They are equal, have one Porter stem, or have base forms that share a synset."""
    return one == other or not _senses(one).isdisjoint(_senses(other))


@lru_cache(maxsize=2**16)
def _senses(word: str) -> frozenset[str]:
    return synsets_of(word) | {f"stem {_stemmer().stem(word)}"}


@cache
def _stemmer() -> Any:
    from nltk.stem import PorterStemmer

    return PorterStemmer(PorterStemmer.MARTIN_EXTENSIONS)
