"""What a rewording may not do, whatever the model makes of it."""

import re
from collections import Counter
from itertools import pairwise, product

from rapidfuzz.distance import Postfix, Prefix

from bench.data.text import wording
from bench.systems.paravmf.vocabulary import UNKNOWN_WORD

# Near in vector space, or one word in the other language, yet not to be swapped. Each entry is a
# group of words that may stand for each other. Other languages get the remaining checks only.
_NUMBERS = {  # With the days and months, where no capital marks them.
    "en": "two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety "
    "hundred thousand million billion hundreds thousands millions billions one zero half dozen "
    "twice first second third fourth fifth sixth seventh eighth ninth tenth",
    "fr": "deux trois quatre cinq six sept huit neuf dix onze douze treize quatorze quinze seize "
    "vingt trente quarante cinquante soixante cent cents mille million milliard centaines "
    "milliers millions milliards zéro moitié douzaine premier|première deuxième troisième "
    "quatrième cinquième sixième septième huitième neuvième dixième "
    "lundi mardi mercredi jeudi vendredi samedi dimanche janvier février mars avril mai juin "
    "juillet août septembre octobre novembre décembre",
}
_PERSONS_AND_NEGATION = {
    "en": "i|me|my|mine|myself you|your|yours|yourself|yourselves we|us|our|ours|ourselves "
    "he|him|his|himself she|her|hers|herself they|them|their|theirs|themselves "
    "not|'t|cannot|no|never|nothing|nobody|none|nowhere|neither|nor|without",
    "fr": "je|j'|me|m'|moi|mon|ma|mes tu|te|t'|toi|ton|ta|tes|vous|votre|vos nous|notre|nos|on "
    "il elle ils elles pas|jamais|rien|personne|aucun|aucune|ni|sans",
}
_GROUPS = {
    lang: {
        word: group
        for group in f"{_NUMBERS[lang]} {_PERSONS_AND_NEGATION[lang]}".split()
        for word in group.split("|")
    }
    for lang in _NUMBERS
}
_WAYS_OF_ADDRESS = {"fr": ["tu te t' toi ton ta tes", "vous votre vos"]}
_SYMBOL = re.compile(r"[^\w'@,-]|\d")


def is_allowed(words: list[str], source: list[str], lang: str) -> bool:
    """Both are truecased tokens, with `UNKNOWN_WORD` for what the vocabulary lacks."""
    added, dropped = (
        [word for word in Counter(one) - Counter(other) if word != ","]
        for one, other in ((words, source), (source, words))
    )
    return (
        wording(" ".join(words)) != wording(" ".join(source))
        and words[-1:] == source[-1:]
        and bool(added) == bool(dropped)  # Or it only loses something, or only makes it up.
        and _facts(words, lang) == _facts(source, lang)
        and _ways_of_address(words, lang) <= max(1, _ways_of_address(source, lang))
        and not _repeats_anew(words, source)
        and not any(_look_alike(*pair) for pair in product(added, dropped))
    )


def _facts(words: list[str], lang: str) -> list[str]:
    """Names, numbers, symbols, unknown words, persons and negations, in their order."""
    groups = _GROUPS.get(lang, {})
    return [
        groups.get(word.lower(), word)
        for word in words
        if word.lower() in groups
        or word == UNKNOWN_WORD
        or word != word.lower()
        or _SYMBOL.search(word)
    ]


def _ways_of_address(words: list[str], lang: str) -> int:
    return sum(not set(way.split()).isdisjoint(words) for way in _WAYS_OF_ADDRESS.get(lang, []))


def _repeats_anew(words: list[str], source: list[str]) -> bool:
    """Whether a word is doubled, or two words recur, more often than in the source."""
    allowed = Counter(pairwise(source))
    return any(
        count > max(allowed[pair], pair[0] != pair[1])
        for pair, count in Counter(pairwise(words)).items()
    )


def _look_alike(one: str, other: str) -> bool:
    """Subwords put `takes` by `taken`, `like` by `dislike`, and `upstairs` by `downstairs`."""
    short, long = sorted((one, other), key=len)
    if len(short) < 3 or "'" in one + other:
        return False
    start, end = Prefix.similarity(one, other), Postfix.similarity(one, other)
    return short in long or start >= max(3, min(len(short) - 1, 5)) or end >= 5
