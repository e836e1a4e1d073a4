"""Case, spacing and accents unlike the sources', which word-level metrics take for wording."""

import re
from collections.abc import Callable, Iterator, Sequence

from bench.core.text import tidy
from bench.data.base import Doubt

_SPACED_PUNCTUATION = re.compile(r"\w [.,?!](?: |$)| n't\b")
_SPACED_FRENCH_PUNCTUATION = re.compile(r"\w [.,](?: |$)")  # French does space its ? and !.
_SHARE_RESPACED = 0.1


def formatting_differences(
    outputs: Sequence[str], sources: Sequence[str], lang: str
) -> Iterator[Doubt]:
    spaced = _SPACED_FRENCH_PUNCTUATION if lang == "fr" else _SPACED_PUNCTUATION
    tests: dict[str, Callable[[str], object]] = {"tokenised": spaced.search}
    tests["lower-cased"] = str.islower
    if written := [text for text in outputs if text.strip()]:
        for look, test in tests.items():
            ours, theirs = (sum(bool(test(t)) for t in ts) / len(ts) for ts in (written, sources))
            if abs(ours - theirs) > 0.5:
                these, those = ("outputs", "sources") if ours > theirs else ("sources", "outputs")
                summary = f"the {these} look {look}, and the {those} do not"
                yield Doubt("formatting", summary, "That passes for rewording; set normalize=true.")


def unlike_accents(outputs: Sequence[str], sources: Sequence[str]) -> Iterator[Doubt]:
    """Unicode has é both as one character and as two, and some tools write the second."""
    for output, source in zip(outputs, sources, strict=True):
        if output.isascii():
            continue
        theirs = {tidy(word): word for word in source.split()}
        if words := [word for word in output.split() if theirs.get(tidy(word), word) != word]:
            summary = "the outputs and the sources encode their accents differently"
            advice = f"So {words[0][:40]!r} passes for a new word. Convert both to Unicode's NFC."
            yield Doubt("formatting", summary, advice)
            return


def respaced_copies(
    outputs: Sequence[str], sources: Sequence[str], as_read: Callable[[str], str]
) -> Iterator[Doubt]:
    """Copies whose spaces differ even in the form in which the metrics read them."""
    copies = [
        output
        for output, source in zip(outputs, sources, strict=True)
        if "".join(output.casefold().split()) == "".join(source.casefold().split())
        and as_read(output).casefold().split() != as_read(source).casefold().split()
    ]
    if len(copies) >= max(2, _SHARE_RESPACED * len(outputs)):
        summary = f"{len(copies)} of {len(outputs)} outputs are respaced copies that pass for novel"
        yield Doubt("formatting", summary, f"Detokenise them. The first is {copies[0][:100]!r}.")
