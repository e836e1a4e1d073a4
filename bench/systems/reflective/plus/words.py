"""Which English words carry meaning, for whole words and for the tokens of a vocabulary."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache

from nltk.stem import PorterStemmer

from bench.english.facts import FACT_GROUPS
from bench.english.words import BARE_NEGATIONS
from bench.models.lm.vocabulary import Vocabulary

NEGATION = FACT_GROUPS["en"]["not"]
PERSONS = {FACT_GROUPS["en"][word] for word in ("i", "you", "we", "they")}

# Fewer than the function words: `before`, `or` and `down` change what a sentence says.
_GRAMMAR = """
    a an the this that these those some any it its there one about as at by for from in into of on
    to with and so if whether then am is are be been being do does have has having can could may
    might must shall should will would 's 'm 're 've 'd 'll
    don doesn isn aren haven hasn couldn shouldn wouldn
"""
_FREE = frozenset(_GRAMMAR.split())
_PAST = ("was", "were", "did", "had", "wasn", "weren", "didn", "hadn")
_GROUPS = {
    **dict.fromkeys(BARE_NEGATIONS, NEGATION),
    **FACT_GROUPS["en"],
    **dict.fromkeys(("what", "which", "how"), "what"),
    **dict.fromkeys(_PAST, "was"),
}
_PLAIN = re.compile(r" ?([A-Za-z]+|,|['\u2019][a-z]{1,2})")
_stem = PorterStemmer().stem


@lru_cache(2**16)
def spelling(text: str) -> str:
    """In lower case, but for the likes of US and IT."""
    word = text.strip().replace("\u2019", "'")
    is_acronym = word.isalpha() and word.isupper() and len(word) > 1
    return (
        word if is_acronym and (word.lower() in _FREE or word.lower() in _GROUPS) else word.lower()
    )


@lru_cache(2**16)
def sense(word: str) -> str | None:
    """What the forms of one word share. None for punctuation and mere grammar."""
    word = spelling(word)
    if word in _FREE or not re.search(r"\w", word):
        return None
    return _GROUPS.get(word) or str(_stem(word))


class Lexicon:
    def __init__(self, vocabulary: Vocabulary) -> None:
        texts = vocabulary.texts
        self.spellings = list(map(spelling, texts))
        self.senses = list(map(sense, texts))
        #: The only tokens that a search may bring in: no digits, symbols or ends of sentences.
        self.plain = [index for index, text in enumerate(texts) if _PLAIN.fullmatch(text)]
        self.forms: dict[str | None, list[int]] = defaultdict(list)
        for index in self.plain:
            self.forms[self.senses[index]].append(index)

    def is_content(self, token: int) -> bool:
        return self.senses[token] is not None and self.spellings[token] not in _GROUPS

    def count_senses(self, ids: Sequence[int]) -> Counter[str]:
        return Counter(filter(None, (self.senses[index] for index in ids)))
