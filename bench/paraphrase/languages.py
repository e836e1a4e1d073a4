"""Sentences in a language that the system does not write are kept from it."""

import logging
from collections.abc import Sequence

from bench.english.language import foreign_language
from bench.systems import System, ZeroShot

log = logging.getLogger(__name__)


class Languages:
    def __init__(self, system: System) -> None:
        self._name, self._known = system.name, system.languages() or []
        # One that knows several writes the one that it is set to, and would translate the others.
        chosen = system.settings.get("lang") if self._known[1:] else None
        self.written = [chosen] if isinstance(chosen, str) else self._known
        self._named: set[str] = set()

    def foreign(self, text: str, around: str | None = None) -> str | None:
        """Its code, if the system does not write it. A short text goes by that `around` it."""
        return foreign_language(text, self.written, around) if self.written else None

    def objection(self, sentence: str, around: str | None) -> str | None:
        """Why the system must not get it. The first time for each language, it says what can."""
        if not (language := self.foreign(sentence, around)):
            return None
        if language not in self._named:
            self._named.add(language)
            log.warning(
                "%r seems to be in another language (%s), and '%s' writes only %s. Such text is "
                "left as it is. For it, use %s.",
                *(sentence[:60], language, self._name, " and ".join(self.written)),
                " or ".join(self._remedies(language)),
            )
        return f"it seems to be in another language ({language})"

    def _remedies(self, language: str) -> Sequence[str]:
        setting = f"system.lang={language}"
        if language in self._known:
            return [setting]
        bundled = [f"system=paravmf {setting}"] if language in ZeroShot().languages() else []
        return [*bundled, f"system=llm {setting} with a system.model that knows it"]
