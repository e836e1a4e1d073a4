"""Raw text to sentences of words, cut as the Penn and Sequoia treebanks cut them."""

import re
from functools import cache

from nltk.tokenize import NLTKWordTokenizer
from nltk.tokenize.punkt import PunktParameters, PunktSentenceTokenizer

from bench.core.text import STRAIGHT_QUOTES, tidy

_ABBREVIATIONS = {
    "en": "mr mrs ms dr prof st jr sr vs etc inc ltd co corp e.g i.e u.s u.k u.s.a a.m p.m ph.d "
    "b.tech m.tech b.sc m.sc b.a m.a rs approx dept fig vol gen gov sen rep mt jan feb aug sept "
    "oct nov dec",
    "fr": "m mm mme mlle dr pr st ste etc cf p av env ex vol chap j.-c",
}
_ESCAPES = {"``": '"', "''": '"', "`": "'", "-LRB-": "(", "-RRB-": ")", "-LSB-": "["}
_ESCAPES |= {"-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}
_FRENCH_CLITIC = r"-(?:t-)?(?:je|tu|ils?|elles?|on|[nv]ous|ce|moi|toi|lui|leur|les?|la|en|y|là)\b"
_FRENCH_WORD = re.compile(
    rf"""{_FRENCH_CLITIC}
    | \d+(?:[.,]\d+)+
    | \w+'(?:hui\b)?                            # l', qu', aujourd'hui
    | \w+(?:(?!(?<!rendez){_FRENCH_CLITIC}(?!-(?!{_FRENCH_CLITIC[1:]})))-\w+)*  # arc-en-ciel
    | \.\.\. | \S""",
    re.VERBOSE | re.IGNORECASE,
)


def sentences(text: str, lang: str) -> list[list[str]]:
    split_words = _FRENCH_WORD.findall if lang == "fr" else NLTKWordTokenizer().tokenize
    text = tidy(text).translate(STRAIGHT_QUOTES)
    found: list[list[str]] = []
    for sentence in _sentence_splitter(lang).tokenize(text):
        words = [plain_word(word) for word in split_words(sentence)]
        if found and not any(map(str.isalnum, sentence)):
            found[-1] += words  # The rest of "?!", or a closing quote.
        elif words:
            found.append(words)
    return found


def plain_word(word: str) -> str:
    """A treebank's spelling of a word, as the encoder would meet it in running text."""
    return _ESCAPES.get(word, word).translate(STRAIGHT_QUOTES)


@cache
def _sentence_splitter(lang: str) -> PunktSentenceTokenizer:
    parameters = PunktParameters()  # NLTK's trained ones would need a download.
    parameters.abbrev_types = set(_ABBREVIATIONS.get(lang, "").split())
    return PunktSentenceTokenizer(parameters)
