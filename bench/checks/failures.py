"""Texts that are missing, or that only stand where a text should."""

from collections.abc import Iterator, Sequence

from bench.core.failures import is_failure
from bench.data.base import Doubt

_WORST = "Each gets the worst value of every metric."


def blank_outputs(outputs: Sequence[str]) -> Iterator[Doubt]:
    """A run counts them in its notes instead."""
    if found := [number for number, text in enumerate(outputs, 1) if not text.strip()]:
        summary = f"{len(found)} of {len(outputs)} outputs are empty"
        yield Doubt("empty", summary, f"{_WORST} The first is number {found[0]}.")


def placeholders(
    texts: Sequence[str], sources: Sequence[str], what: str, kind: str
) -> Iterator[Doubt]:
    pairs = enumerate(zip(texts, sources, strict=False), 1)
    if found := [
        (n, text) for n, (text, source) in pairs if text.strip() and is_failure(text, source)
    ]:
        number, first = found[0]
        summary = f"{len(found)} of {len(texts)} {what} are a placeholder, such as {first[:40]!r}"
        effect = _WORST if what == "outputs" else "It is scored as a text."
        yield Doubt(kind, summary, f"{effect} The first is number {number}.")
