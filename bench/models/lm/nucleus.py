"""Nucleus sampling (Holtzman et al., 2020).

A token is in the nucleus if the tokens more probable than it sum to less than p. So the token that
crosses p is in, and equally probable tokens are in or out together.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor


def sample_nucleus(probabilities: Tensor, top_p: float, rng: np.random.Generator) -> Tensor:
    """Draw one id for each row of [rows, vocabulary], exactly and without sorting.

    Draw from the whole row and keep the draw if it is in the nucleus. If not, nor is anything
    less probable, so draw again among the more probable tokens only.
    """
    device = probabilities.device
    if probabilities.is_cuda:  # Its sums come in no fixed order, which float32 would show.
        probabilities = probabilities.double()
    chosen = torch.empty(len(probabilities), dtype=torch.long, device=device)
    pending = torch.arange(len(probabilities), device=device)
    while len(pending):
        cumulative = probabilities.cumsum(-1)
        if not cumulative[:, -1].isfinite().all():
            raise FloatingPointError("the language model's probabilities are not finite")
        # In (0, 1], so that the first index to reach it has some probability.
        uniform = torch.tensor(1 - rng.random((len(pending), 1), np.float32), device=device)
        drawn = torch.searchsorted(cumulative, uniform * cumulative[:, -1:])  # [pending, 1]
        chosen[pending] = drawn[:, 0]
        if top_p >= 1:
            break
        # A mask of floats, in the buffer at hand: `where` is ten times slower on a CPU.
        is_likelier = torch.gt(probabilities, probabilities.gather(-1, drawn), out=cumulative)
        likelier = is_likelier.mul_(probabilities)
        outside = likelier.sum(-1) >= top_p
        pending, probabilities = pending[outside], likelier[outside]
    return chosen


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
