"""Case and tokenisation, which word-level metrics mistake for wording."""

import re
from collections.abc import Callable

import regex
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a

from bench.core.text import STRAIGHT_QUOTES, tidy

tokenize_13a: Callable[[str], str] = Tokenizer13a()

# What Treebank and Moses tokenisers leave behind.
_MARKS = {"``": '"', "''": '"', "-lrb-": "(", "-rrb-": ")", "-lsb-": "[", "-rsb-": "]"}
_MARKS |= {"&apos;": "'", "&#91;": "[", "&#93;": "]", "&#124;": "|", " @-@ ": "-", "…": "..."}
_MARK = re.compile("|".join(map(re.escape, _MARKS)))
_ENGLISH_CLITIC = re.compile(r"(?<=\w)(?: (n) ?' ?(t)| ?()' ?(s|t|re|ve|ll|d|m))\b(?!')")
_FRENCH_ELISION = re.compile(r"\b([cdjlmnst]|\w*qu|aujourd) ?' ?(?=\w)")
# 13a leaves these attached: punctuation outside ASCII, and single quotes around words.
_OTHER_PUNCTUATION = regex.compile(r"(?![\x00-\x7f])[\p{P}\p{S}]|(?<!\w)'|'(?!\w)")


def normalize(text: str, lang: str = "en") -> str:
    """Lower case and 13a tokens, after undoing the marks of other tokenisers."""
    text = _MARK.sub(lambda mark: _MARKS[mark[0]], tidy(text).lower()).translate(STRAIGHT_QUOTES)
    if lang == "fr":
        text = _FRENCH_ELISION.sub(r"\1'", text)
    else:
        text = _ENGLISH_CLITIC.sub(r"\1'\2\4", text)
    return tokenize_13a(_OTHER_PUNCTUATION.sub(r" \g<0> ", text))


_STRAY_SPACE = regex.compile(r" (?=[,.;:?!)%](?: |$)|'s\b|n't\b)|(?<=[($]) ")
_CAPITAL_IN_A_SENTENCE = regex.compile(r"(?<=[\w,;] |[-(])\p{Lu}\w*")


def typed_like(text: str, other: str) -> str:
    """With the capitals of `other`, and without spaces around its marks if `other` has none."""
    capitals = {word.lower(): word for word in _CAPITAL_IN_A_SENTENCE.findall(other)}
    text = regex.sub(r"\w+", lambda word: capitals.get(word[0], word[0]), text)
    if not _STRAY_SPACE.search(other):
        text = _STRAY_SPACE.sub("", text)
    return text[:1].upper() + text[1:] if other[:1].isupper() else text
