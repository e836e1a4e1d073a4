"""Low-rank adapters (Hu et al., 2021) on the linear layers of a `transformers` model."""

import torch
from torch import Tensor, nn
from torch.nn.functional import linear
from transformers.pytorch_utils import Conv1D


class LowRankLinear(nn.Module):
    """y = x (W + up · down)ᵀ + bias, with W frozen."""

    weight: Tensor

    def __init__(self, layer: nn.Linear | Conv1D, rank: int, dtype: torch.dtype) -> None:
        super().__init__()
        weight = layer.weight.detach()
        weight = weight.T if isinstance(layer, Conv1D) else weight  # [outputs, inputs]
        outputs, inputs = weight.shape
        # Stored as it is multiplied, or autocast would convert it at every step.
        self.register_buffer("weight", weight.to(dtype).contiguous())
        self.bias = nn.Parameter(layer.bias.detach())
        self.down = nn.Parameter(torch.empty(rank, inputs).uniform_(-1, 1) / inputs**0.5)
        self.up = nn.Parameter(torch.zeros(outputs, rank))

    def forward(self, x: Tensor) -> Tensor:
        rows = x.flatten(0, -2).to(self.weight.dtype)
        y = linear(rows, self.weight, self.bias)
        y.addmm_(linear(rows, self.down), self.up.T.to(y.dtype))
        return y.view(*x.shape[:-1], -1)


def add_adapters(model: nn.Module, rank: int, dtype: torch.dtype) -> None:
    """Leave only adapters, biases and norms trainable. The tied output layer gets no adapter."""
    model.requires_grad_(False)
    for parent in list(model.modules()):
        for name, child in parent.named_children():
            if isinstance(child, nn.LayerNorm):
                child.requires_grad_(True)
            elif isinstance(child, nn.Linear | Conv1D) and name not in ("decoder", "lm_head"):
                setattr(parent, name, LowRankLinear(child, rank, dtype))
