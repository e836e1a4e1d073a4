"""From `metric.pted.parser` to a parser that is loaded once and parses each text once."""

from collections.abc import Sequence
from pathlib import Path

from nltk import Tree

from bench.core.hardware import Hardware, exact_hardware, quick_hardware
from bench.metrics.parsing.span_parser import SpanParser, encoder_of
from bench.metrics.parsing.stanza_parser import StanzaParser
from bench.models.files import loaded_once

_BUNDLED = Path(__file__).parents[2] / "weights" / "parser"


class Parser:
    def __init__(self, backend: SpanParser | StanzaParser) -> None:
        self.fingerprint, self._backend = backend.fingerprint, backend
        self._parsed: dict[str, list[Tree]] = {}

    def parse(self, texts: Sequence[str]) -> list[list[Tree]]:
        """For each text, a tree for each of its sentences; none for a blank one."""
        if new := [t for t in dict.fromkeys(texts) if t not in self._parsed and t.strip()]:
            self._parsed |= zip(new, self._backend.parse(new), strict=True)
        return [self._parsed.get(text, []) for text in texts]


def load_parser(name: str, lang: str, device: str) -> Parser:
    """What rounding does to a parser's leads is known only for the bundled one."""
    exact = exact_hardware(device)
    return _load(name, lang, exact, quick_hardware(device) if name == "bundled" else exact)


def encoders_of(name: str) -> list[str]:
    """With the parser's own folder, if it is the user's. Stanza fetches its models itself."""
    if name == "stanza":
        return []
    return [encoder_of(_folder(name))] if name == "bundled" else [name, encoder_of(_folder(name))]


@loaded_once
def _load(name: str, lang: str, exact: Hardware, quick: Hardware) -> Parser:
    if name == "stanza":
        return Parser(StanzaParser(lang, exact))
    return Parser(SpanParser(_folder(name), lang, exact, quick))


def _folder(name: str) -> Path:
    return _BUNDLED if name == "bundled" else Path(name).expanduser()
