"""How TERp cuts a text into words, and which words it takes for the same."""

import re
import zipfile
from collections import defaultdict
from functools import cache, lru_cache
from typing import Any

from bench.metrics.meteor import meteor_files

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
# WordNet's rules for the base form of a noun, a verb or an adjective.
_ENDINGS = [
    *(("s", ""), ("ses", "s"), ("xes", "x"), ("zes", "z"), ("ches", "ch"), ("shes", "sh")),
    *(("men", "man"), ("ies", "y"), ("es", "e"), ("es", ""), ("ed", "e"), ("ed", "")),
    *(("ing", "e"), ("ing", ""), ("er", ""), ("est", ""), ("er", "e"), ("est", "e")),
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
    synsets, bases = _wordnet()
    regular = (word.removesuffix(end) + base for end, base in _ENDINGS if word.endswith(end))
    forms = [word, *(bases.get(word) or regular)]
    stem = f"stem {_stemmer().stem(word)}"
    return frozenset([stem, *(synset for form in forms for synset in synsets.get(form, ()))])


@cache
def _stemmer() -> Any:
    from nltk.stem import PorterStemmer

    return PorterStemmer(PorterStemmer.MARTIN_EXTENSIONS)


@cache
def _wordnet() -> tuple[dict[str, list[str]], dict[str, list[str]]]:
    """Each word's synsets, and each irregular form's bases. Meteor's jar has WordNet 3.0's."""
    with zipfile.ZipFile(meteor_files().jar) as jar:
        synsets, irregular = (
            jar.read(f"synonym/english.{name}").decode().splitlines()
            for name in ("synsets", "exceptions")
        )
    bases = defaultdict(list)
    for base, forms in zip(irregular[::2], irregular[1::2], strict=True):
        for form in forms.split():
            bases[form].append(base)
    return dict(zip(synsets[::2], map(str.split, synsets[1::2]), strict=True)), dict(bases)
