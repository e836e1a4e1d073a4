"""Spacing unlike the sources', which word-level metrics take for wording."""

from collections.abc import Callable, Iterator, Sequence

from bench.data.base import Doubt

_SHARE_RESPACED = 0.1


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
