"""Parts of a user's text that a paraphrase must keep whole: slots, addresses, amounts, terms."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import regex

from bench.selection.roles import keeps_roles, spans_keep_roles
from bench.selection.stand_ins import SITES, values_for

_UNITS = (
    "thousand|million|billion|trillion|percent|dollars?|euros?|pounds?|rupees?|cents?|USD|EUR|GBP"
    r"|INR|[ap]m|[AP]M|[ap]\.m\.|[km]?g|[kcm]?m|m[lL]|lbs?|oz|[KMGT]B|mph|miles?|°[CF]"
)
# The group `label` is what a system is shown in place of the whole.
_SPANS = (
    r"(?P<ticks>`+)[^`].{0,500}?(?<!`)(?P=ticks)(?!`)|``",  # Code.
    r"!\[[^\[\]]{0,300}\]\([^()]{0,2000}\)",  # An image.
    r"\[(?P<label>[^\[\]]{1,300})\]"  # A link, or a value with its entity.
    r"(?:\((?:[^()]|\([^()]{0,300}\)){0,2000}\)|\{[^{}]{0,300}\}|\[[^\[\]]{0,300}\])",
    r"(?<![\w*])(?P<mark>\*{1,3}|_{1,3}|~~)(?P<label>[^\s*_~](?:.{0,300}?[^\s*_~])?)(?P=mark)(?!\w)",
    r"\$?\{\{[^{}]{0,300}\}\}|\$?\{[^{}]{0,300}\}|\[[^\[\]]{1,300}\]|</?\w[^<>]{0,300}>",  # Slots.
    r"%(?:\(\w+\)|\d+\$)?[sd]\b|(?<!\w)\$[A-Z_]{2,}\b",
    r"(?P<address>\b(?:[a-z]{2,10}://|www\.)"
    r"(?:[^\s<>\"()]|\([^\s()]{0,300}\)){1,2000}(?<![.,;:!?'”’\]*_]))",
    r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+",  # Mail.
    r"(?<![\w/])[~.]{0,2}/[\w.-]{0,99}\w(?:/[\w.-]{0,99}\w)*/?|\b[A-Z]:\\[^\s,;]*[\w\\]",  # Paths.
    r"(?<!\w)(?:[#@]|--)\w(?:[\w-]*\w)?",
    # Whatever has a digit: an amount with its sign and unit, a time, a version, an identifier.
    r"(?:(?<!\w)[-+−])?(?:(?:\b[A-Z]{1,2})?\p{Sc} ?|\b(?:USD|EUR|GBP|INR|Rs\.?) ?)?"
    rf"\b(?:\p{{L}}{{1,20}}[-_]?)?\d\w*(?:[-.,:/]\w*\d\w*)*"
    rf"(?: ?(?:%|\p{{Sc}}(?!\d)|(?:{_UNITS})(?!\w)))?",
    r"\b\w+_\w+\b|\b\w{2,}(?:\.[a-z]{2,4})+\b(?:/[\w/.-]*\w)?",  # user_id, setup.py, example.org
)
_BRACKETS = "{}[]<>`*"


class Protection:
    """For one sentence. A system gets `shown`, and `restore` checks what it makes of that."""

    def __init__(self, source: str, pattern: regex.Pattern[str]) -> None:
        self._source, self._pattern = source, pattern
        self._stand_ins: dict[str, str] = {}  # By span.
        self._spans: dict[str, list[str]] = defaultdict(list)  # By stand-in, in the text's order.
        self.shown = pattern.sub(self._stand_in, source)
        forms = sorted(set(self._stand_ins.values()), key=len, reverse=True)
        self._forms = regex.compile("|".join(map(_whole, forms)) or "(?!)")
        # A label may stand in the text on its own too, and must then come back bare.
        for piece, is_span in _pieces(pattern, source):
            for form in [self._stand_ins[piece]] if is_span else self._forms.findall(piece):
                self._spans[form].append(piece if is_span else form)

    def restore(self, candidate: str) -> str | None:
        """With the markup and addresses back. None if a span is lost, new, or in another role."""
        if not self._stand_ins:
            return candidate if keeps_roles(candidate, self._source) else None
        candidate = self._pattern.sub(lambda s: self._stand_ins.get(s[0], s[0]), candidate)
        if Counter(self._forms.findall(candidate)) != {f: len(s) for f, s in self._spans.items()}:
            return None
        waiting = {form: iter(spans) for form, spans in self._spans.items()}
        restored = str(self._forms.sub(lambda form: next(waiting[form[0]]), candidate))
        if self._inventory(restored) != self._inventory(self._source):
            return None
        names = {span: f"span{number}" for number, span in enumerate(self._stand_ins)}
        ours, theirs = (
            self._pattern.sub(lambda span: f" {names[span[0]]} ", text)
            for text in (restored, self._source)
        )
        is_sound = keeps_roles(ours, theirs) and spans_keep_roles(ours, theirs, [*names.values()])
        return restored if is_sound else None

    def _stand_in(self, span: regex.Match[str]) -> str:
        """A plain value, or the label without its markup, or else the span itself."""
        if span[0] not in self._stand_ins:
            taken = self._source + " ".join(self._stand_ins.values())
            values = SITES if span["address"] else values_for(span[0])
            free = next((value for value in values if value not in taken), None)
            self._stand_ins[span[0]] = free or span["label"] or span[0]
        return self._stand_ins[span[0]]

    def _inventory(self, text: str) -> Counter[str]:
        spans = (span[0] for span in self._pattern.finditer(text))
        return Counter([*spans, *(mark for mark in text if mark in _BRACKETS)])


def protected_pattern(terms: Sequence[str]) -> regex.Pattern[str]:
    """The user's `terms` match as whole words, in any case."""
    named = [f"(?i:{_whole(term)})" for term in sorted(terms, key=len, reverse=True)]
    # A term comes before the other spans, unless it is only the start of an address or the like.
    return regex.compile("|".join([*(rf"{term}(?![.@/:_-]\w)" for term in named), *_SPANS, *named]))


def _whole(text: str) -> str:
    before, after = (bool(regex.match(r"\w", end)) for end in (text[0], text[-1]))
    escaped: str = regex.escape(text)
    return (r"(?<!\w)" if before else "") + escaped + (r"(?!\w)" if after else "")


def _pieces(pattern: regex.Pattern[str], text: str) -> list[tuple[str, bool]]:
    """The text in order, each piece with whether it is a span."""
    pieces, end = [], 0
    for span in pattern.finditer(text):
        pieces += [(text[end : span.start()], False), (span[0], True)]
        end = span.end()
    return [*pieces, (text[end:], False)]
