"""Batched beam search over any cached decoder. A beam of one is greedy decoding."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from itertools import takewhile
from typing import NamedTuple

import torch
from torch import Tensor


class Hypothesis(NamedTuple):
    ids: list[int]  # Without the start and end tokens.
    score: float  # The mean score of its tokens, the end token included.


class Decoder(ABC):
    """It has `beam` rows for each source, side by side."""

    @abstractmethod
    def scores(self, tokens: Tensor) -> Tensor:
        """[rows, tokens so far] to the next token's log-probabilities, [rows, vocabulary]."""

    @abstractmethod
    def reorder(self, parents: Tensor) -> None:
        """Each row goes on from the row in `parents`, which has the same source."""

    @abstractmethod
    def keep(self, rows: Tensor) -> None:
        """Drop the rows where the mask `rows` is False."""


class Choice(NamedTuple):
    """In place of the likeliest prefixes, those that `pick` takes of the `among` likeliest.

    An ended output that the plain beam would keep is kept, or `pick` could go on for ever.
    """

    among: int
    pick: Callable[[list[list[int]], int], list[int]]  # Prefixes and a count, to their places.


@torch.no_grad()
def search(
    decoder: Decoder,
    starts: Tensor,
    end: int,
    beam: int,
    steps: int,
    continuations: int | None = None,
    choice: Choice | None = None,
    keep_ended: bool = False,
) -> list[list[Hypothesis]]:
    """For each source's token in `starts`, up to `beam` outputs, best first.

    A prefix is tried with `continuations` next tokens, by default as many as the beam is wide.
    With `keep_ended`, an output that has ended keeps its place, which a loop could else take.
    """
    batch, device, tried = len(starts), starts.device, continuations or beam
    tokens = starts.repeat_interleave(beam)[:, None]  # [rows, tokens so far]
    totals = torch.full((batch, beam), -torch.inf, device=device)
    totals[:, 0] = 0  # The beams start equal, so only one may grow.
    totals, lengths = totals.flatten(), torch.zeros(batch * beam, device=device)
    ended = torch.zeros(batch * beam, dtype=torch.bool, device=device)
    owners = torch.arange(batch, device=device).repeat_interleave(beam)  # Each row's source.
    found: list[list[Hypothesis]] = [[] for _ in range(batch)]

    for step in range(1, steps + 1):
        gains, words = decoder.scores(tokens).topk(tried)  # [rows, tried]
        # An output that has ended goes on in one way only, at no cost.
        gains[ended], words[ended] = -torch.inf, end
        gains[ended, 0] = 0
        grown, lengths = totals[:, None] + gains, lengths + ~ended
        means = grown / lengths[:, None]
        if keep_ended:
            means[ended & (totals > -torch.inf), 0] = torch.inf
        means = means.view(-1, beam * tried)  # [sources, beam × tried]
        if choice:
            best = _choose(choice, means, tokens, words, end, beam)
        else:
            best = means.topk(beam).indices  # [sources, beam]
        first_rows = torch.arange(0, len(tokens), beam, device=device)[:, None]
        parents, columns = (first_rows + best // tried).flatten(), (best % tried).flatten()
        tokens = torch.cat([tokens[parents], words[parents, columns, None]], 1)
        totals, lengths = grown[parents, columns], lengths[parents]
        ended = ended[parents] | (tokens[:, -1] == end)
        if beam > 1:
            decoder.reorder(parents)

        # Finished sources leave the batch, several at a time, since that copies the cache.
        done = ended.view(-1, beam).all(1).repeat_interleave(beam) | (step == steps)
        if 4 * done.sum() < len(done):
            continue
        scores = (totals / lengths)[done].tolist()
        for owner, ids, score in zip(
            owners[done].tolist(), tokens[done, 1:].tolist(), scores, strict=True
        ):
            if score > -torch.inf:
                found[owner].append(Hypothesis(_up_to(end, ids), score))
        if done.all():
            break
        decoder.keep(~done)
        tokens, totals, lengths, ended, owners = (
            each[~done] for each in (tokens, totals, lengths, ended, owners)
        )
    return [sorted(each, key=lambda hypothesis: -hypothesis.score) for each in found]


def _choose(
    choice: Choice, means: Tensor, tokens: Tensor, words: Tensor, end: int, beam: int
) -> Tensor:
    """[sources, beam] columns of `means`, likeliest first."""
    stems = tokens[:, 1:].repeat_interleave(words.shape[1], 0)
    prefixes = torch.cat([stems, words.reshape(-1, 1)], 1).unflatten(0, means.shape)
    likeliest, chosen = means.topk(min(choice.among, means.shape[1])), []
    for own, values, columns in zip(prefixes, *likeliest, strict=True):
        possible = own[columns[values > -torch.inf]].tolist()
        if len(possible) <= beam:
            chosen.append(columns[:beam])
            continue
        places = [place for place in range(beam) if possible[place][-1] == end]
        others = [place for place in range(len(possible)) if place not in places]
        if free := beam - len(places):
            picked = choice.pick([_up_to(end, possible[place]) for place in others], free)
            places += [others[index] for index in picked]
        chosen.append(columns[sorted(places)])
    return torch.stack(chosen)


def _up_to(end: int, ids: list[int]) -> list[int]:
    return list(takewhile(lambda token: token != end, ids))
