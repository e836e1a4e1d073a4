"""The senses of an English word in WordNet 3.0, from the copy that is installed with Meteor."""

import zipfile
from collections import defaultdict
from functools import cache, lru_cache

from bench.metrics.meteor import meteor_files

# WordNet's rules for the base form of a noun, a verb or an adjective.
_ENDINGS = [
    *(("s", ""), ("ses", "s"), ("xes", "x"), ("zes", "z"), ("ches", "ch"), ("shes", "sh")),
    *(("men", "man"), ("ies", "y"), ("es", "e"), ("es", ""), ("ed", "e"), ("ed", "")),
    *(("ing", "e"), ("ing", ""), ("er", ""), ("est", ""), ("er", "e"), ("est", "e")),
]


@lru_cache(maxsize=2**16)
def synsets_of(word: str) -> frozenset[str]:
    """Those of all its base forms. A function word or a non-word has none."""
    synsets, bases = _wordnet()
    regular = (word.removesuffix(end) + base for end, base in _ENDINGS if word.endswith(end))
    forms = [word, *(bases.get(word) or regular)]
    return frozenset(synset for form in forms for synset in synsets.get(form, ()))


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
