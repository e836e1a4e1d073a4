"""Case and tokenisation, which word-level metrics mistake for wording."""

import re
from collections.abc import Callable, Sequence

import regex
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a

from bench.core.text import tidy

STRAIGHT_QUOTES = str.maketrans("‘’“”„«»", '\'\'"""""')

tokenize_13a: Callable[[str], str] = Tokenizer13a()

# What Treebank and Moses tokenisers leave behind.
_MARKS = {"``": '"', "''": '"', "-lrb-": "(", "-rrb-": ")", "-lsb-": "[", "-rsb-": "]"}
_MARKS |= {"&apos;": "'", "&#91;": "[", "&#93;": "]", "&#124;": "|", " @-@ ": "-", "…": "..."}
_MARK = re.compile("|".join(map(re.escape, _MARKS)))
_ENGLISH_CLITIC = re.compile(r"(?<=\w)(?: (n) ?' ?(t)| ?()' ?(s|t|re|ve|ll|d|m))\b(?!')")
_FRENCH_ELISION = re.compile(r"\b([cdjlmnst]|\w*qu|aujourd) ?' ?(?=\w)")
# 13a leaves these attached: punctuation outside ASCII, and single quotes around words.
_OTHER_PUNCTUATION = regex.compile(r"(?![\x00-\x7f])[\p{P}\p{S}]|(?<!\w)'|'(?!\w)")
_SPACED_PUNCTUATION = re.compile(r"\w [.,?!](?: |$)| n't\b")
_SPACED_FRENCH_PUNCTUATION = re.compile(r"\w [.,](?: |$)")  # French does space its ? and !.


def normalize(text: str, lang: str = "en") -> str:
    """Lower case and 13a tokens, after undoing the marks of other tokenisers."""
    text = _MARK.sub(lambda mark: _MARKS[mark[0]], tidy(text).lower()).translate(STRAIGHT_QUOTES)
    if lang == "fr":
        text = _FRENCH_ELISION.sub(r"\1'", text)
    else:
        text = _ENGLISH_CLITIC.sub(r"\1'\2\4", text)
    return tokenize_13a(_OTHER_PUNCTUATION.sub(r" \g<0> ", text))


def formatting_differences(outputs: Sequence[str], sources: Sequence[str], lang: str) -> list[str]:
    """Sentences that say where most outputs are formatted unlike most sources."""
    spaced = _SPACED_FRENCH_PUNCTUATION if lang == "fr" else _SPACED_PUNCTUATION
    tests: dict[str, Callable[[str], object]] = {"tokenised": spaced.search}
    tests["lower-cased"] = str.islower
    differences = []
    if written := [text for text in outputs if text.strip()]:
        for look, test in tests.items():
            ours, theirs = (sum(bool(test(t)) for t in ts) / len(ts) for ts in (written, sources))
            if abs(ours - theirs) > 0.5:
                these, those = ("outputs", "sources") if ours > theirs else ("sources", "outputs")
                differences.append(f"The {these} look {look}, and the {those} do not.")
    return differences
