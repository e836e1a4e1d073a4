"""A linear layer whose products are in 8-bit integers, for x86 processors.

Weights have a scale for each output, and inputs one for each row, so that a row's result does not
depend on its batch. A transformer has a few input channels that are far larger than the others and
would take up all the levels. So each channel is centred, and part of its size is moved into the
weights (Xiao et al., 2023).
"""

import torch
from torch import Tensor
from torch.nn.functional import gelu, linear

from bench.models.linear import Gelu

#: A layer measures its channels on its first input of this many rows, and is exact until then.
CALIBRATION_ROWS = 128
_ZERO = 128  # The product takes unsigned inputs.
_INPUT_LEVELS = 127  # On each side of zero.
_WEIGHT_LEVELS = 63  # Without VNNI, two products are added in 16 bits, which more would overflow.


class Int8Linear:
    """x Wᵀ + b, then maybe a GELU, in float32."""

    def __init__(self, weight: Tensor, bias: Tensor | None, gelu: Gelu | None = None) -> None:
        self._weight, self._gelu = weight.float(), gelu  # [outputs, inputs]
        self._bias = torch.zeros(len(weight)) if bias is None else bias.float().clone()

    def __call__(self, x: Tensor) -> Tensor:
        rows = x.reshape(-1, x.shape[-1])
        if self._weight.is_mkldnn:
            y = self._multiply(rows)
        else:
            y = linear(rows, self._weight, self._bias)
            if len(rows) >= CALIBRATION_ROWS:
                self._quantize(rows)
        y = y.view(*x.shape[:-1], -1)
        # The exact form is the faster one, and is within 0.0005 of GPT-2's.
        return gelu(y) if self._gelu else y

    def _multiply(self, rows: Tensor) -> Tensor:
        rows = torch.addcmul(self._shift, rows, self._shrink)
        largest = torch.maximum(rows.amax(1), -rows.amin(1))[:, None]
        steps = largest.clamp_(min=1e-20) / _INPUT_LEVELS  # [rows, 1]
        # By way of int8, since torch takes three times as long to make uint8 from floats.
        levels = rows.div_(steps).round_().to(torch.int8).view(torch.uint8).bitwise_xor_(_ZERO)
        y = self.product(levels)
        return torch.addcmul(self._bias, y, steps, out=y)

    def product(self, levels: Tensor) -> Tensor:
        """Of inputs in unsigned levels: [rows, inputs] -> [rows, outputs], in float32."""
        y: Tensor = torch.ops.onednn.qlinear_pointwise(
            *(levels, 1.0, 0),
            *(self._weight, self._steps, self._no_offsets, self._of_zero),
            *(1.0, 0, torch.float32, "none", [], ""),
        )
        return y

    def _quantize(self, rows: Tensor) -> None:
        centre = rows.mean(0)
        size = (rows - centre).abs().amax(0)
        size = size.clamp(min=float(size.median()) / 2 + 1e-9)  # A quiet channel may wake later.
        self._shrink = (self._weight.square().mean(0).sqrt().clamp(min=1e-6) / size).sqrt()
        self._shift = -centre * self._shrink
        self._bias += self._weight @ centre
        weight = self._weight / self._shrink
        self._steps = weight.abs().amax(1).clamp(min=1e-20) / _WEIGHT_LEVELS
        levels = weight.div_(self._steps[:, None]).round_()
        self._of_zero = -_ZERO * levels.sum(1) * self._steps
        self._no_offsets = torch.zeros(len(levels), dtype=torch.long)
        self._weight = torch.ops.onednn.qlinear_prepack(levels.to(torch.int8).contiguous(), None)
