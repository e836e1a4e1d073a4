"""Text as people type or tokenise it, made into a sentence that the models know, and back."""

import re
from dataclasses import dataclass

_ASKING = re.compile(
    r"\W*((in|on|at|to|for|from|with|by|of) (?=wh|how))?(what|which|who|whom|whose|when|where|why"
    r"|how|am|is|are|was|were|do|does|did|has|have|can|could|may|should|will|would)(n?'\w+)?\b",
    re.IGNORECASE,
)
_SPLIT_CLITIC = re.compile(r"\w+( ' ?(t|s|m|re|ve|d|ll)| n't)\b", re.IGNORECASE)
_HAS_MARK = re.compile(r"[.?!…:;,][\s\"'”\u2019)]*$")


@dataclass(frozen=True)
class Surface:
    """A change of case, spacing or final mark would pass for rewording, so the source's stay."""

    source: str

    @property
    def sentence(self) -> str:
        text = self._joined
        if text.islower():
            text = re.sub(r"^[a-z]|\bi\b", lambda match: match[0].upper(), text)
        return text + self._missing_mark

    def restore(self, sentence: str) -> str:
        text = sentence.removesuffix(self._missing_mark).strip()
        text = text.lower() if self.source.islower() else text
        for match in _SPLIT_CLITIC.finditer(self.source):
            text = re.sub(rf"\b{match[0].replace(' ', '')}\b", match[0], text)
        return text

    @property
    def _joined(self) -> str:
        return _SPLIT_CLITIC.sub(lambda match: match[0].replace(" ", ""), self.source)

    @property
    def _missing_mark(self) -> str:
        if _HAS_MARK.search(self.source):
            return ""
        clauses = re.split(r"[.,:;?!] ", self._joined.replace("\u2019", "'"))
        return "?" if _ASKING.match(clauses[0]) or _ASKING.match(clauses[-1]) else "."
