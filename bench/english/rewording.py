"""Whether an output is in other words at all: the critic's rule. The credit says how far."""

import re
import unicodedata
from functools import lru_cache
from itertools import groupby, pairwise

import regex

from bench.core.text import STRAIGHT_QUOTES, wording
from bench.english.formatting import normalize
from bench.english.words import ARTICLES, FUNCTION_WORDS

_APOSTROPHES = str.maketrans("ʼ´`", "'''")
_WORD = re.compile(r"\w+(?:'\w+)*")
_CLITIC = regex.compile(r"\b\w+n't\b|'(?:s|m|d|re|ve|ll)\b")
_INITIALS = re.compile(r"\b[a-z](?: ?\. ?[a-z]\b){2,}")  # U.S.A.
_BEFORE_NOT = "do|does|did|is|are|was|were|has|have|had|[cw]ould|should|must|need|might|ought"
_BEFORE_CLITIC = "what|who|how|where|when|why|that|there|here|he|she"
# Applied in turn. People often leave out the apostrophe.
_CONTRACTIONS = [
    (re.compile(rf"\b(?:{pattern})\b"), whole)
    for pattern, whole in {
        r"can[' ]?t|cannot": "can not",
        r"won'?t|shan'?t": "will not",
        r"ain'?t": "be not",
        rf"({_BEFORE_NOT})n[' ]?t": r"\1 not",
        rf"({_BEFORE_CLITIC})'?s|(it)'s|(i)'?m|(you|they)'?re|(\w+)'re": r"\1\2\3\4\5 be",
        r"(i|you|we|they|[cw]ould|should|might|must)'?ve|(\w+)'ve": r"\1\2 have",
        r"(you|they)(?:ll|d)|(\w+)'(?:ll|d)": r"\1\2 will",
        r"let's": "let us",
        r"(\w+)'s": r"\1",
        r"gon ?na": "going to",
        r"wan ?na": "want to",
        r"got ?ta": "got to",
        r"gim ?me": "give me",
    }.items()
]
TENSE_CARRIERS = frozenset(["be", "do", "have", "will"])
_ENDING = re.compile(r"(?<=..)(ing|ed|[seiy])$|(?<=(.))\2$")
# Each word, then the forms of it that dropping endings would miss.
_IRREGULAR = """
    be am is are was were been being, do does did done doing, have has had having, will would shall,
    can could, may might, this these, that those, it they them its their, child children,
    person people, foot feet, tooth teeth, mouse mice, goose geese, criterion criteria,
    phenomenon phenomena, medium media, index indices, matrix matrices, die dying, lie lying,
    bite bit bitten, freeze froze frozen, blow blew blown, shake shook shaken, tear tore torn,
    bear bore born, beat beaten, bend bent, bleed bled, burn burnt, dig dug, dream dreamt,
    flee fled, forgive forgave forgiven, lay laid, lend lent, light lit, ring rang rung,
    sink sank sunk, slide slid, stick stuck, swear swore sworn, overcome overcame,
    go went gone, get got gotten, make made, take took taken, give gave given,
    come came, become became, see saw seen, know knew known, think thought, say said, tell told,
    find found, feel felt, leave left, keep kept, begin began begun, bring brought, buy bought,
    sell sold, pay paid, lose lost, win won, run ran, eat ate eaten, drink drank drunk,
    write wrote written, speak spoke spoken, teach taught, learn learnt, mean meant, meet met,
    hear heard, hold held, stand stood, understand understood, sit sat, sleep slept, send sent,
    spend spent, build built, break broke broken, choose chose chosen, drive drove driven,
    fall fell fallen, fly flew flown, forget forgot forgotten, grow grew grown, lead led,
    rise rose risen, show shown, sing sang sung, steal stole stolen, swim swam, throw threw thrown,
    wear wore worn, catch caught, fight fought, draw drew drawn, hide hid hidden, ride rode ridden,
    shoot shot, wake woke woken, deal dealt, feed fed, seek sought, strike struck, hang hung,
    arise arose arisen, withdraw withdrew withdrawn, undertake undertook undertaken, tie tying,
    undergo underwent undergone, mistake mistook mistaken, rebuild rebuilt, spin spun, swing swung,
    misunderstand misunderstood, rewrite rewrote rewritten, forbid forbade forbidden, sweep swept,
    grandchild grandchildren, salesperson salespeople, bacterium bacteria, curriculum curricula,
    cactus cacti, fungus fungi, nucleus nuclei, stimulus stimuli, alumnus alumni, radius radii
"""
_BASES = {form: forms.split()[0] for forms in _IRREGULAR.split(",") for form in forms.split()}
# Some forms are nouns too, and "thoughts" must meet "thought".
_BASES = {f"{form}s": base for form, base in _BASES.items() if len(form) > 2} | _BASES


def is_reworded(output: str, source: str) -> bool:
    """Other words or another order. Only dropping words, or only adding some, is neither."""
    if is_trivial_change(output, source):
        return False
    ours, theirs = map(_outline, compared_words(output, source))
    return not _is_within(ours, theirs) and not _is_within(theirs, ours)


def is_trivial_change(output: str, source: str) -> bool:
    """They differ at most in case, punctuation, contractions, articles, tenses and plurals."""
    if wording(output) == wording(source):
        return True
    ours, theirs = compared_words(output, source)
    return _stems(ours) == _stems(theirs)


def is_slight_change(output: str, source: str) -> bool:
    """They differ only in function words, and in the place of one other word."""

    def content_words(text: str) -> list[str]:
        bare = _CLITIC.sub("", text.translate(STRAIGHT_QUOTES).lower())
        return [word for word in regex.findall(r"\w+", bare) if word not in FUNCTION_WORDS]

    def without(words: list[str], word: str) -> list[str]:
        return [each for each in words if each != word]

    ours, theirs = content_words(output), content_words(source)
    is_moved = ours == theirs or any(without(ours, word) == without(theirs, word) for word in ours)
    return sorted(ours) == sorted(theirs) and is_moved


def share_of_new_pairs(output: str, source: str) -> float:
    """Of the output's pairs of neighbouring words."""
    ours, theirs = (set(pairwise(["", *map(wording, t.split()), ""])) for t in (output, source))
    return len(ours - theirs) / len(ours)


def compared_words(output: str, source: str) -> tuple[list[str], list[str]]:
    ours, theirs = _words(output), _words(source)
    return _joined(ours, theirs), _joined(theirs, ours)


def _words(text: str) -> list[str]:
    """In their base forms, without accents or contractions."""
    text = normalize(text.translate(_APOSTROPHES))
    text = _INITIALS.sub(lambda found: re.sub(r"[. ]", "", found[0]) + " ", text)
    text = regex.sub(r"\p{Mn}", "", unicodedata.normalize("NFD", text))
    for contraction, whole in _CONTRACTIONS:
        text = contraction.sub(whole, text)
    words = [_BASES.get(word, word) for word in _WORD.findall(text)]
    # A contraction moves "not", as in "can't I" for "can I not", so it always goes last.
    return sorted(words, key=lambda word: word == "not")


def _joined(words: list[str], others: list[str]) -> list[str]:
    """`web site` is one word, if the other text has `website`."""
    whole = set(map(stem, others)) - set(map(stem, words))
    joins = {i for i, (a, b) in enumerate(pairwise(words), start=1) if stem(a + b) in whole}
    return "".join(word if i in joins else f" {word}" for i, word in enumerate(words)).split()


def _stems(words: list[str]) -> list[str]:
    """What is left without articles, tenses and plurals."""
    return [stem(word) for word in words if word not in ARTICLES | TENSE_CARRIERS]


def _outline(words: list[str]) -> list[str]:
    """Stems, with "be" for any run of the verbs that carry a tense.

    They keep a place, so that "own a car" does not merely add to "have a car".
    """
    stems = ("be" if w in TENSE_CARRIERS else stem(w) for w in words if w not in ARTICLES)
    return [stem for stem, _ in groupby(stems)]


@lru_cache(maxsize=2**16)
def stem(word: str) -> str:
    """Endings go until none is left, so that bus and buses, or crisis and crises, meet."""
    while not word[-1].isdigit() and (shorter := _ENDING.sub("", word)) != word:
        word = shorter
    return re.sub("v$", "f", re.sub("men$", "man", word))  # Wolves, policemen.


def _is_within(part: list[str], whole: list[str]) -> bool:
    """Whether dropping words from `whole` can give `part`."""
    remaining = iter(whole)
    return all(word in remaining for word in part)
