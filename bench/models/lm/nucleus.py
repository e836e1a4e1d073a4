"""Nucleus sampling (Holtzman et al., 2020).

A token is in the nucleus if the tokens more probable than it sum to less than p. So the token that
crosses p is in, and equally probable tokens are in or out together.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

_BLOCK = 64  # Tokens. A sum or a maximum over so many runs at the speed of memory.
_LEAST_SHARE = 1e-12


def sample_nucleus(
    probabilities: Tensor, top_p: float, rng: np.random.Generator, rows: Tensor | None = None
) -> Tensor:
    """Draw an id for each of the `rows` of [rows, vocabulary], exactly and without sorting.

    Draw from the whole row and keep the draw if it is in the nucleus. If not, nor is anything
    less probable, so draw again among the more probable tokens only. A draw picks a block of
    tokens and then a token, and few blocks hold a more probable one, so most are read just once.
    """
    device = probabilities.device
    blocks = _in_blocks(probabilities, 0)  # [rows, blocks, _BLOCK]
    rows = torch.arange(len(blocks), device=device) if rows is None else rows
    masses, peaks = blocks.sum(-1)[rows].double(), blocks.amax(-1)
    if not masses.isfinite().all():
        raise FloatingPointError("the language model's probabilities are not finite")
    chosen, pending = torch.empty_like(rows), torch.arange(len(rows), device=device)
    floor = blocks.new_zeros(len(rows), 1)  # Only tokens above it can still be drawn.
    while len(pending):
        # In (0, 1], so that the first index to reach it has some probability.
        uniform = torch.tensor(1 - rng.random((len(pending), 1), np.float32), device=device)
        block, uniform = _invert(masses, uniform)
        tokens = blocks[rows, block[:, 0]]
        place, _ = _invert(tokens.where(tokens > floor, 0).double(), uniform)
        chosen[pending] = (block * _BLOCK + place)[:, 0]
        if top_p >= 1:
            break
        floor = tokens.gather(-1, place)
        draws, with_likelier = (peaks[rows] > floor).nonzero(as_tuple=True)
        tokens = blocks[rows[draws], with_likelier]
        masses.zero_()[draws, with_likelier] = (tokens * (tokens > floor[draws])).sum(-1).double()
        outside = masses.sum(-1) >= top_p
        pending, rows, masses, floor = (each[outside] for each in (pending, rows, masses, floor))
    return chosen


def _invert(masses: Tensor, uniform: Tensor) -> tuple[Tensor, Tensor]:
    """Where each row's running sum reaches that share, and how far into that mass, as a share."""
    cumulative = masses.cumsum(-1)
    target = uniform * cumulative[:, -1:]
    index = torch.searchsorted(cumulative, target)
    unused = (cumulative.gather(-1, index) - target) / masses.gather(-1, index)
    return index, (1 - unused).clamp(_LEAST_SHARE, 1)


def _in_blocks(values: Tensor, padding: float) -> Tensor:
    padded = pad(values, (0, -values.shape[1] % _BLOCK), value=padding)
    return padded.reshape(len(values), padded.shape[1] // _BLOCK, _BLOCK)


def likeliest(scores: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """As `topk` of [rows, vocabulary], but looking only in the blocks with the highest peaks."""
    if count * _BLOCK * 2 > scores.shape[1]:
        return scores.topk(min(count, scores.shape[1]))
    blocks = _in_blocks(scores, -torch.inf)
    best = blocks.amax(-1).topk(count).indices  # [rows, count]
    values, places = blocks.take_along_dim(best[..., None], 1).flatten(1).topk(count)
    return values, best.gather(1, places // _BLOCK) * _BLOCK + places % _BLOCK


def nucleus_entropies(probabilities: Tensor, top_ps: Sequence[float]) -> list[float]:
    """For each p, the entropy in nats of the renormalised nucleus, summed over the rows."""
    # Few nuclei need much of the vocabulary, so widen a partial selection until all fit.
    widest, size = max((p for p in top_ps if p < 1), default=0), 256
    while True:
        best = probabilities.topk(min(size, probabilities.shape[1])).values  # [rows, size]
        if size >= probabilities.shape[1] or best.sum(-1).min() >= widest:
            break
        size *= 8
    likelier = best.cumsum(-1) - best
    nuclei = (probabilities if p >= 1 else best.where(likelier < p, 0) for p in top_ps)
    return [torch.special.entr(n / n.sum(-1, keepdim=True)).sum().item() for n in nuclei]
