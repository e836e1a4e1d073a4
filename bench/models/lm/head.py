"""The output layer. It is linear, so experts are mixed before it and projected once:

Σᵢ wᵢ log softmax(W hᵢ + b) = W Σᵢ wᵢ hᵢ + b + a constant, for weights that sum to 1.
"""

from functools import cached_property

import torch
from torch import Tensor

from bench.core.hardware import Hardware, can_run_int8
from bench.models.lm.layers import make_linear

# Of [rows, vocabulary] logits, which are the largest temporaries.
_ROWS_AT_ONCE, _ROWS_AT_ONCE_ON_CUDA = 128, 1024


class OutputHead:
    def __init__(
        self, weight: Tensor, bias: Tensor | None, banned: list[int], hardware: Hardware
    ) -> None:
        self._stored, self._hardware = weight, hardware
        self.size = len(weight)
        # On x86 the layer packs a copy of its own. Elsewhere it shares `weight`.
        centred = self._centred() if can_run_int8(hardware.device) else self.weight
        self._project = make_linear(centred, bias, hardware)
        self._banned = torch.tensor(banned, dtype=torch.long, device=hardware.device)

    @cached_property
    def weight(self) -> Tensor:
        """[vocabulary, width]. Only some systems need it, and it takes much memory."""
        weight = self._centred()
        del self._stored
        return weight

    def _centred(self) -> Tensor:
        # Centring leaves the softmax alone, and moves GPT-2's logits from near -100, where
        # bfloat16 has half-unit steps, to near 0.
        weight = self._stored.to(torch.float32, copy=True)
        return weight.sub_(weight.mean(0)).to(self._hardware.device, self._hardware.stored_dtype)

    def logits(self, hidden: Tensor) -> Tensor:
        """[..., width] -> [..., vocabulary]."""
        return self._project(hidden).float()

    def sampling_logits(self, hidden: Tensor) -> Tensor:
        """With -inf for the tokens that have no place in a running text."""
        return self.logits(hidden).index_fill_(-1, self._banned, -torch.inf)

    def log_probabilities(self, hidden: Tensor, targets: Tensor) -> Tensor:
        """log p(target) with nothing banned: [..., width] and [...] -> [...]."""
        rows, ids = hidden.flatten(0, -2), targets.reshape(-1, 1)
        size = _ROWS_AT_ONCE_ON_CUDA if rows.is_cuda else _ROWS_AT_ONCE
        parts = [
            self._project(part).log_softmax(-1, dtype=torch.float32).gather(-1, wanted)
            for part, wanted in zip(rows.split(size), ids.split(size), strict=True)
        ]
        return torch.cat(parts).view(targets.shape)
