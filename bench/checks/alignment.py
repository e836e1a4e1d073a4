"""Do these texts belong to these sources, all the way down the file?"""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

import regex

from bench.core.text import UNSPACED
from bench.data.base import Doubt

_WORD = regex.compile(rf"{UNSPACED}|(?:(?!{UNSPACED})[\p{{L}}\p{{M}}\p{{N}}])+")
_STEM = 5  # Letters. So `cancelled` meets `cancel`.
# A text looks for its source among those that share one of its rarest words, so time is linear.
_RAREST, _MOST_HOLDERS, _TRIED = 4, 40, 3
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
        return index.fit(_words(texts[place]), place) if place < len(texts) else 0.0

    for place, text in enumerate(texts):
        if own_fit(place) < _POOR_FIT:
            fit, other = index.best(_words(text))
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


class SourceIndex:
    def __init__(self, sources: Sequence[str]) -> None:
        self._words = list(map(_words, sources))
        self._holders: dict[str, list[int]] = defaultdict(list)
        for place, words in enumerate(self._words):
            for word in words:
                self._holders[word].append(place)
        self._unseen = math.log(len(sources) + 1)
        self._weights = {w: self._unseen - math.log(len(h)) for w, h in self._holders.items()}

    def fit(self, words: frozenset[str], place: int) -> float:
        """The share of both texts' words that they have in common. Rare words weigh more."""
        theirs = self._words[place]
        return 2 * self._weigh(words & theirs) / (self._weigh(words) + self._weigh(theirs) or 1)

    def best(self, words: frozenset[str]) -> tuple[float, int]:
        known = ((len(self._holders[word]), word) for word in words if word in self._holders)
        rarest = (word for count, word in heapq.nsmallest(_RAREST, known) if count <= _MOST_HOLDERS)
        votes = Counter(place for word in rarest for place in self._holders[word])
        return max(((self.fit(words, p), p) for p, _ in votes.most_common(_TRIED)), default=(0, 0))

    def total_fit(self, texts: Sequence[str]) -> float:
        return sum(self.fit(_words(text), place) for place, text in enumerate(texts))

    def _weigh(self, words: frozenset[str]) -> float:
        return math.fsum(self._weights.get(word, self._unseen) for word in words)


def _words(text: str) -> frozenset[str]:
    return frozenset(word[:_STEM] for word in _WORD.findall(text.casefold()))
