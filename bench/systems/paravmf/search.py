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
    cache = model.start(source, beam, steps)
    tokens = torch.full((batch * beam, 1), start, device=device)
    totals = torch.full((batch, beam), -torch.inf, device=device)
    totals[:, 0] = 0  # The beams start equal, so only one may grow.
    totals, lengths = totals.flatten(), torch.zeros(batch * beam, device=device)
    ended = torch.zeros(batch * beam, dtype=torch.bool, device=device)
    first_rows = torch.arange(batch, device=device)[:, None] * beam

    for _ in range(steps):
        logits = sharpness * model.head.logits(model.decode(tokens[:, -1:], cache)[:, 0])
        log_p = logits.masked_fill(banned, -torch.inf).log_softmax(-1)  # [rows, vocabulary]
        gains, words = log_p.topk(beam)  # [rows, beam]
        # An output that has ended goes on in one way only, at no cost.
        gains[ended], words[ended] = -torch.inf, PAD
        gains[ended, 0] = 0
        grown, lengths = totals[:, None] + gains, lengths + ~ended
        best = (grown / lengths[:, None]).view(batch, -1).topk(beam).indices  # [batch, beam]
        parents, choices = (first_rows + best // beam).flatten(), (best % beam).flatten()
        tokens = torch.cat([tokens[parents], words[parents, choices, None]], 1)
        totals, lengths = grown[parents, choices], lengths[parents]
        ended = ended[parents] | (tokens[:, -1] == END)
        if ended.all():
            break
        if beam > 1:
            cache.reorder(parents)

    found = [
        Hypothesis([token for token in row if token not in (END, PAD)], score)
        for row, score in zip(tokens[:, 1:].tolist(), (totals / lengths).tolist(), strict=True)
    ]
    groups = (found[row : row + beam] for row in range(0, len(found), beam))
    return [[each for each in group if each.score > -torch.inf] for group in groups]


@torch.no_grad()
def log_probabilities(
    model: Transformer, source: Tensor, target: Tensor, sharpness: float = 1
) -> Tensor:
    """[batch]: of each row of `target`, which runs from its start token to its end token."""
    states, wanted = model.decode(target[:, :-1], model.encode(source)), target[:, 1:]
    log_p = (sharpness * model.head.logits(states[wanted != PAD])).log_softmax(-1)
    by_token = torch.zeros(wanted.shape, device=target.device)
    by_token[wanted != PAD] = log_p.gather(1, wanted[wanted != PAD][:, None])[:, 0]
    return by_token.sum(1)
