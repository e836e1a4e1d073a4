"""One step of the recipes that adapt a pretrained model."""

import torch
from torch import Tensor

from bench.errors import BenchError

_WARM_UP_SHARE = 0.02
_MAX_GRADIENT_NORM = 1.0


def descend(
    loss: Tensor, optimizer: torch.optim.Optimizer, peak_rate: float, step: int, steps: int
) -> None:
    """The rate has a short linear warm-up, then a linear fall to zero."""
    if not loss.isfinite():
        raise BenchError(f"Diverged at step {step}; lower recipe.learning_rate.")
    [group], warm_up = optimizer.param_groups, max(1.0, _WARM_UP_SHARE * steps)
    optimizer.zero_grad()
    torch.autograd.backward(loss)
    torch.nn.utils.clip_grad_norm_(group["params"], _MAX_GRADIENT_NORM)
    group["lr"] = peak_rate * min(step / warm_up, 1 - (step - 1) / steps)
    optimizer.step()
