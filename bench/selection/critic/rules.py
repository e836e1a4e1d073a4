"""What the critic can tell without a model."""

import regex
from rapidfuzz.distance import Indel

from bench.core.text import STRAIGHT_QUOTES, wording
from bench.english.facts import FACT_GROUPS, WORD, Facts, facts_of
from bench.english.mood import QUESTION, REQUEST, STATEMENT, mood_of
from bench.english.rewording import stem
from bench.english.roles import keeps_roles

_STAMMER = regex.compile(r"\b(\w+(?: \w+){0,3}) \1\b", regex.IGNORECASE)
_ENDS_SENTENCE = regex.compile(r"[.?!…][\"')\]]*$")
_ASKS_FOR_A_FAVOUR = regex.compile(r"(?:can|could|would|will|may) (?:you|i|we)\b", regex.I)
_OPENS_A_STATEMENT = regex.compile(
    r"(?:i|you|he|she|it|we|they|the|an?|this|that|there|my|our|his|her|their|and|but|so"
    r"|let me(?! know| see| have| hear))\b",
    regex.I,
)
_REQUEST = regex.compile(
    r"(?P<frame>(?:can|could|would|will) you |(?P<wish>i(?:'d like| would like| want| need)"
    r"(?: you)? to ))?(?:please |kindly )?(?P<deed>.+?)(?:,? please)?[.?!]*",
    regex.I,
)
_ADDRESSES_THE_HEARER = regex.compile(
    r"\b(?:can|could|would|will|like|need|want) you\b|\bdo you (?:know|think|recommend|suggest)\b",
    regex.I,
)
_ONLY = regex.compile(r"\bonly\b", regex.I)
_LIKE_ONLY = regex.compile(
    r"\b(?:only|just|sole|solely|merely|alone|single|exclusively|until|unless|but|no one)\b",
    regex.I,
)
_SPEAKERS = {"i", "we"}
# They deny without a negation: "I can't log in" is "I'm unable to log in".
_DENIES = regex.compile(
    r"\b(?:un\w+|non\w*|impossible|\w+less|(?:fail|stop|lack|refus|avoid|prevent|ceas|quit|forg[eo]t"
    r"|struggl|den[yi]|miss|los[est]|declin|refrain|forbid|prohibit|doubt)\w*|hardly|barely|rarely"
    r"|seldom|trouble|difficult\w*|hard|yet|free|instead|rather|only|too|few|little|except|keep)\b",
    regex.I,
)


def broken_rule(candidate: str, source: str) -> str | None:
    """The name of the first rule that the candidate breaks."""
    candidate, source = (text.translate(STRAIGHT_QUOTES).strip() for text in (candidate, source))
    ours, theirs = facts_of(candidate), facts_of(source)
    is_kept = {
        "numbers": ours.numbers == theirs.numbers,
        "names": _has_names(candidate, theirs) and _has_names(source, ours),
        "persons": _keeps_persons(candidate, source, theirs.persons),
        "negation": not (_affirms(candidate, ours, theirs) or _affirms(source, theirs, ours)),
        "limits": _keeps_limits(candidate, source),
        "mood": _keeps_mood(candidate, source),
        "roles": keeps_roles(candidate, source),
        "form": _is_well_formed(candidate, source),
    }
    return next((name for name, holds in is_kept.items() if not holds), None)


def keeps_rules_of_any_language(candidate: str, source: str, lang: str) -> bool:
    """One word changes. Numbers, names and form stay, and persons and negations, where listed."""
    candidate, source = (text.translate(STRAIGHT_QUOTES).strip() for text in (candidate, source))
    ours, theirs, groups = facts_of(candidate), facts_of(source), FACT_GROUPS.get(lang, {})

    def listed(text: str) -> list[str]:
        return [groups[word] for word in regex.findall(r"\w+'?", text.lower()) if word in groups]

    return (
        _swaps_one_word(candidate, source)
        and (ours.numbers, ours.names) == (theirs.numbers, theirs.names)
        and listed(candidate) == listed(source)
        and candidate.count("?") == source.count("?")
        and _is_well_formed(candidate, source)
    )


def is_reframed_request(candidate: str, source: str) -> bool:
    """The same words but for "Can you", "I'd like to" or the like. "Please" alone is too little."""
    ours, theirs = (
        _REQUEST.fullmatch(t.translate(STRAIGHT_QUOTES).strip()) for t in (candidate, source)
    )
    if not (ours and theirs and mood_of(source) == REQUEST == mood_of(theirs["deed"])):
        return False
    if wording(ours["deed"]) != wording(theirs["deed"]) or broken_rule(candidate, source):
        return False
    is_own_deed = bool(ours["wish"]) and "you" not in ours["wish"]
    if is_own_deed and regex.search(r"\b(?:me|us)\b", ours["deed"]):  # "I want to remind me".
        return False
    return wording(ours["frame"] or "") != wording(theirs["frame"] or "")


def _swaps_one_word(candidate: str, source: str) -> bool:
    """No model sees the grammar, which a short word, or another form of the same, would break."""
    ours, theirs = (WORD.findall(text.lower()) for text in (candidate, source))
    swaps = [(new, old) for new, old in zip(ours, theirs, strict=False) if new != old]
    if len(ours) != len(theirs) or len(swaps) != 1:
        return False
    return min(map(len, swaps[0])) > 3 and Indel.normalized_similarity(*swaps[0]) < 0.5


def _has_names(text: str, other: Facts) -> bool:
    """By their stems, so that India may become Indian."""
    stems = [word[:4].casefold() for word in WORD.findall(text)]
    return all(any(each.startswith(name[:4].casefold()) for each in stems) for name in other.names)


def _keeps_persons(candidate: str, source: str, persons: set[str]) -> bool:
    """Nobody new comes in, and the speaker does not become the hearer."""
    new = facts_of(_ADDRESSES_THE_HEARER.sub("", candidate)).persons - persons
    is_the_speakers = bool(persons & _SPEAKERS) or mood_of(source) == REQUEST
    return new.isdisjoint(["he", "she"]) and not (is_the_speakers and "you" in new)


def _affirms(text: str, own: Facts, other: Facts) -> bool:
    """It has a word that the other text denies, and denies nothing itself."""
    if own.negations or _DENIES.search(text):
        return False
    stems = set(map(stem, WORD.findall(text.lower())))
    return any(stem(word) in stems for word in other.negations if word)


def _keeps_limits(candidate: str, source: str) -> bool:
    """An "only" that comes or goes changes a claim, and the NLI model lets it by."""
    if _ONLY.search(candidate):
        return bool(_LIKE_ONLY.search(source))
    return not _ONLY.search(source) or bool(_LIKE_ONLY.search(candidate))


def _keeps_mood(candidate: str, source: str) -> bool:
    """A question stays a question. A request may become "Could you…?", but no promise."""
    ours, theirs = mood_of(candidate), mood_of(source)
    if theirs == REQUEST and ours == STATEMENT:  # Which may only be a verb that is not listed.
        is_a_wish = WORD.findall(source)[0] in ("I", "i")
        return is_a_wish or not _OPENS_A_STATEMENT.match(candidate)
    if (ours == QUESTION) == (theirs == QUESTION):
        return True
    question, other = (source, candidate) if theirs == QUESTION else (candidate, source)
    return bool(_ASKS_FOR_A_FAVOUR.match(question)) and mood_of(other) == REQUEST


def _is_well_formed(candidate: str, source: str) -> bool:
    """It ends if the source does, closes what it opens, and says nothing twice running."""

    def faults(text: str) -> list[bool]:
        is_open = text.count("(") != text.count(")") or text.count('"') % 2 == 1
        return [not _ENDS_SENTENCE.search(text), is_open, bool(_STAMMER.search(text))]

    pairs = zip(faults(candidate), faults(source), strict=True)
    return bool(wording(candidate)) and not any(ours and not theirs for ours, theirs in pairs)
