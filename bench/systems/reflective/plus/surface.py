"""Text as people type it, made into a sentence that the models know, and back."""

import re
from dataclasses import dataclass

_ASKING = re.compile(
    r"(what|which|who|whom|whose|when|where|why|how|am|is|are|was|were|do|does|did|has|have|can"
    r"|could|may|should|will|would)(n?['\u2019]\w+)?\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Surface:
    """A change of case or of the final mark would pass for rewording, so the source's are kept."""

    source: str

    @property
    def sentence(self) -> str:
        text = self.source
        if text.islower():
            text = re.sub(r"^[a-z]|\bi\b", lambda match: match[0].upper(), text)
        return text + self._missing_mark

    def restore(self, sentence: str) -> str:
        text = sentence.removesuffix(self._missing_mark).strip()
        return text.lower() if self.source.islower() else text

    @property
    def _missing_mark(self) -> str:
        if not self.source[-1:].isalnum():
            return ""
        return "?" if _ASKING.match(self.source) else "."
