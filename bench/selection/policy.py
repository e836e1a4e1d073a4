"""Which candidates may be taken. A run takes a source's first, and a `Paraphraser` its first n."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from bench.core.text import wording
from bench.english.rewording import is_slight_change, share_of_new_pairs
from bench.selection import critic as the_critic
from bench.selection.novelty import source_overlap

_BOLD_ENOUGH = 0.7  # A larger share of new pairs of words adds no worth.


class Offer(NamedTuple):
    rank: int
    source: str
    text: str
    as_written: tuple[str, str]  # The two without a user's markup, as the critic reads them.


@dataclass(frozen=True)
class Policy:
    threshold: float | None = None  # The sentence BLEU against the source must be under it.
    keep_copies: bool = True
    critic: bool = False
    # With the critic: a candidate's worth is its soundness, plus `boldness` times its novelty.
    least_soundness: float = the_critic.LIMIT
    boldness: float = 0.0
    least_worth: float = 0.0
    device: str = "auto"
    lang: str = the_critic.LANGUAGE  # In any other, the critic has its rules alone.

    def allows(self, offer: Offer) -> bool:
        """As far as can be told without a model."""
        _, source, text, as_written = offer
        if self.threshold is not None and source_overlap(text, source) >= self.threshold:
            return False
        if not self.keep_copies and wording(text) == wording(source):
            return False
        if not self.critic:
            return True
        has_worth = self._worth(1.0, *as_written) >= self.least_worth
        return has_worth and the_critic.keeps_the_rules(*as_written, self.lang)

    def soundness(self, pairs: Sequence[the_critic.Pair]) -> list[float]:
        if self.lang != the_critic.LANGUAGE:
            return [1.0] * len(pairs)
        return the_critic.soundness(pairs, self.device)

    def passes(self, soundness: float, offer: Offer) -> bool:
        worth = self._worth(soundness, *offer.as_written)
        return soundness >= self.least_soundness and worth >= self.least_worth

    def best_first(self, source: str, texts: Sequence[str]) -> list[int]:
        """The ranks of those that break none of the critic's rules, by their worth."""
        ranks = [r for r, t in enumerate(texts) if the_critic.keeps_the_rules(source, t, self.lang)]
        sound = self.soundness([(source, texts[rank]) for rank in ranks])
        worth = {r: self._worth(p, source, texts[r]) for r, p in zip(ranks, sound, strict=True)}
        return sorted(ranks, key=lambda rank: -worth[rank])

    def _worth(self, soundness: float, source: str, text: str) -> float:
        """A slight change is sound at no risk, so it counts for half."""
        worth = soundness + self.boldness * min(share_of_new_pairs(text, source), _BOLD_ENOUGH)
        return worth / 2 if is_slight_change(text, source) else worth


def offers(source: str, texts: Iterable[str]) -> Iterator[Offer]:
    return (Offer(rank, source, text, (source, text)) for rank, text in enumerate(texts))


def acceptable(offered: Sequence[Iterator[Offer]], policy: Policy) -> list[Offer | None]:
    """The next acceptable offer for each source, if it has one. None after that is read.

    In each round, the critic reads one more offer of every source that still has none.
    """
    unread = {index: filter(policy.allows, each) for index, each in enumerate(offered)}
    found: dict[int, Offer] = {}
    while asked := {i: o for i in unread if i not in found and (o := next(unread[i], None))}:
        if policy.critic:
            sound = policy.soundness([o.as_written for o in asked.values()])
            read = zip(asked.items(), sound, strict=True)
            asked = {index: offer for (index, offer), p in read if policy.passes(p, offer)}
        found |= asked
    return list(map(found.get, range(len(offered))))
