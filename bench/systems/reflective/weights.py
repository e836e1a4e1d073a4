"""Learning the weights of the contexts (Algorithm 1, line 4), and pruning them (§2.4)."""

from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor
from torch.optim.adam import adam

from bench.models.lm.head import OutputHead
from bench.models.lm.nucleus import likeliest

_SHORTLIST = 256
_MOST_DRIFT = 0.4  # Of the weights from those that the shortlist was made at, summed.
# Torch's defaults. Its class takes seconds to import a compiler, which the function does not.
_adam_step = partial(
    adam, beta1=0.9, beta2=0.999, eps=1e-8, weight_decay=0, amsgrad=False, maximize=False
)


@dataclass(frozen=True)
class _Shortlist:
    """The ensemble's logits near the weights it was made at, without the whole vocabulary.

    At each position it keeps the likeliest tokens, and lumps all the others into one, whose logit
    is the tangent of their log-sum-exp. Loss and gradient are exact at those weights, and off by
    a second-order term in the lump's small mass elsewhere.
    """

    slopes: Tensor  # [contexts, positions, shortlist + 1]
    offsets: Tensor  # [positions, shortlist + 1]

    @classmethod
    def at(cls, weights: Tensor, hidden: Tensor, head: OutputHead) -> "_Shortlist":
        logits = head.sampling_logits(mix(weights, hidden))  # [positions, vocabulary]
        log_q = logits.log_softmax(-1)
        listed, ids = likeliest(log_q, _SHORTLIST)
        rest = log_q.exp().scatter_(-1, ids, 0)
        rest_mass = rest.sum(-1, keepdim=True).clamp(min=1e-30)
        rest_row = (rest / rest_mass).to(head.weight.dtype) @ head.weight  # [positions, width]
        rows = torch.cat([head.weight[ids], rest_row[:, None]], dim=1).float()
        slopes = torch.einsum("cpw,psw->cps", hidden - hidden.mean(0), rows).contiguous()
        return cls(slopes, torch.cat([listed, rest_mass.log()], dim=1) - mix(weights, slopes))

    def expected_logits(self, weights: Tensor) -> Tensor:
        """For each context, Σ over positions of its logits' mean under the ensemble: [contexts]."""
        q = (mix(weights, self.slopes) + self.offsets).softmax(-1)
        return self.slopes.flatten(1) @ q.flatten()


def mix(weights: Tensor, values: Tensor) -> Tensor:
    """Σᵢ wᵢ valuesᵢ, over the first dimension."""
    return (weights @ values.flatten(1)).view(values.shape[1:])


def learn_weights(
    hidden: Tensor, source: list[int], head: OutputHead, steps: int, learning_rate: float
) -> Tensor:
    """Minimise -Σₜ log qₜ(Xₜ) over w = softmax(θ) with Adam, from θ = 0.

    `hidden` [contexts, positions, width] predicts `source` after each context. Only differences
    between contexts move the weights, so states are centred to keep the gradient precise.
    """
    targets = head.weight[torch.tensor(source, device=hidden.device)].float()
    target_logits = torch.einsum("cpw,pw->c", hidden - hidden.mean(0), targets)
    theta = hidden.new_zeros(len(hidden))
    mean, square = torch.zeros_like(theta), torch.zeros_like(theta)
    count, made_at = torch.zeros((), device="cpu"), None
    for _ in range(steps if len(hidden) > 1 else 0):
        weights = theta.softmax(0)
        # Seldom, once they have settled.
        if made_at is None or (weights - made_at).abs().sum() > _MOST_DRIFT:
            shortlist, made_at = _Shortlist.at(weights, hidden, head), weights
        by_weight = shortlist.expected_logits(weights) - target_logits
        gradient = weights * (by_weight - weights @ by_weight)
        _adam_step([theta], [gradient], [mean], [square], [], [count], lr=learning_rate)
    return theta.softmax(0)


def prune(weights: list[float], keep: int, minimum: float) -> dict[int, float]:
    """The heaviest contexts over `minimum`, at most `keep` and at least one, renormalised."""
    heaviest = sorted(range(len(weights)), key=lambda index: -weights[index])[:keep]
    kept = [index for index in heaviest if weights[index] > minimum] or heaviest[:1]
    total = sum(weights[index] for index in kept)
    return {index: weights[index] / total for index in kept}
