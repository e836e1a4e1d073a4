"""Do these texts belong to these sources, all the way down the file?"""

from collections.abc import Iterator, Sequence
from functools import cache

from bench.data.base import Doubt
from bench.data.fit import SourceIndex, words_of

# A fit runs from 0 to 1.
_POOR_FIT, _GOOD_FIT, _LEAD = 0.4, 0.35, 0.3
# One stray text is chance. These are not: a share of the file, or a stretch of it.
_SHARE, _STRETCH, _IN_STRETCH = 0.04, 8, 4


def misplaced(
    texts: Sequence[str], sources: Sequence[str], what: str, kind: str
) -> Iterator[Doubt]:
    """`texts` go with the first of the `sources`."""
    index, found = SourceIndex(sources), {}

    @cache
    def own_fit(place: int) -> float:
        return index.fit(words_of(texts[place]), place) if place < len(texts) else 0.0

    for place, text in enumerate(texts):
        if own_fit(place) < _POOR_FIT:
            fit, other = index.best(words_of(text))
            # Sources may repeat each other. A misplaced text's true source has no good one itself.
            if fit >= max(_GOOD_FIT, own_fit(place) + _LEAD) and own_fit(other) < _POOR_FIT:
                found[place] = other
    places = list(found)
    stretches = zip(places, places[_IN_STRETCH - 1 :], strict=False)
    starts = [first for first, last in stretches if last - first < _STRETCH]
    # Beyond the texts, a source has none of its own to vouch for it, so chance finds more there.
    among_own = sum(other < len(texts) for other in found.values())
    if starts or among_own >= max(2, _SHARE * len(texts)):
        first = (starts or places)[0]
        yield Doubt(
            kind,
            f"{len(found)} of {len(texts)} {what} fit another source far better than their own",
            f"Number {first + 1}, {texts[first][:80]!r}, fits source {found[first] + 1}, "
            f"{sources[found[first]][:80]!r}. Put them in the sources' order, or give each its id.",
        )
