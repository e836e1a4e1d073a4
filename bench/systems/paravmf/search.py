"""Batched beam search over a cached decoder. A beam of one is the paper's greedy decoding."""

from typing import NamedTuple

import torch
from torch import Tensor

from bench.systems.paravmf.transformer import Transformer
from bench.systems.paravmf.vocabulary import END, PAD


class Hypothesis(NamedTuple):
    ids: list[int]  # Without the start and end tokens.
    score: float  # The mean log-probability of its tokens, the end token included.


@torch.no_grad()
def beam_search(
    model: Transformer,
    source: Tensor,
    start: int,
    banned: Tensor,
    beam: int,
    steps: int,
    sharpness: float = 1,
) -> list[list[Hypothesis]]:
    """For each row of `source`, up to `beam` outputs, best first. `banned` is [vocabulary]."""
    batch, device = len(source), source.device
    cache, banned_ids = model.start(source, beam, steps), banned.nonzero()[:, 0]
    tokens = torch.full((batch * beam, 1), start, device=device)
    totals = torch.full((batch, beam), -torch.inf, device=device)
    totals[:, 0] = 0  # The beams start equal, so only one may grow.
    totals, lengths = totals.flatten(), torch.zeros(batch * beam, device=device)
    ended = torch.zeros(batch * beam, dtype=torch.bool, device=device)
    owners = torch.arange(batch, device=device).repeat_interleave(beam)  # Each row's source.
    found: list[list[Hypothesis]] = [[] for _ in range(batch)]

    for step in range(1, steps + 1):
        logits = model.head.logits(model.decode(tokens[:, -1:], cache)[:, 0]).mul_(sharpness)
        log_p = logits.index_fill_(1, banned_ids, -torch.inf).log_softmax(-1)  # [rows, vocabulary]
        gains, words = log_p.topk(beam)  # [rows, beam]
        # An output that has ended goes on in one way only, at no cost.
        gains[ended], words[ended] = -torch.inf, PAD
        gains[ended, 0] = 0
        grown, lengths = totals[:, None] + gains, lengths + ~ended
        best = (grown / lengths[:, None]).view(-1, beam * beam).topk(beam).indices  # [batch, beam]
        first_rows = torch.arange(0, len(tokens), beam, device=device)[:, None]
        parents, choices = (first_rows + best // beam).flatten(), (best % beam).flatten()
        tokens = torch.cat([tokens[parents], words[parents, choices, None]], 1)
        totals, lengths = grown[parents, choices], lengths[parents]
        ended = ended[parents] | (tokens[:, -1] == END)
        if beam > 1:
            cache.reorder(parents)

        # Finished sources leave the batch, several at a time, since that copies the cache.
        done = ended.view(-1, beam).all(1).repeat_interleave(beam) | (step == steps)
        if 4 * done.sum() < len(done):
            continue
        scores = (totals / lengths)[done].tolist()
        for owner, ids, score in zip(
            owners[done].tolist(), tokens[done, 1:].tolist(), scores, strict=True
        ):
            if score > -torch.inf:
                found[owner].append(Hypothesis([i for i in ids if i not in (END, PAD)], score))
        if done.all():
            break
        cache.keep(~done)
        tokens, totals, lengths, ended, owners = (
            each[~done] for each in (tokens, totals, lengths, ended, owners)
        )
    return found


@torch.no_grad()
def log_probabilities(
    model: Transformer, source: Tensor, target: Tensor, sharpness: float = 1
) -> Tensor:
    """[batch]: of each row of `target`, which runs from its start token to its end token."""
    states, wanted = model.decode(target[:, :-1], model.encode(source)), target[:, 1:]
    log_p = model.head.logits(states[wanted != PAD]).mul_(sharpness).log_softmax(-1)
    by_token = torch.zeros(wanted.shape, device=target.device)
    by_token[wanted != PAD] = log_p.gather(1, wanted[wanted != PAD][:, None])[:, 0]
    return by_token.sum(1)
