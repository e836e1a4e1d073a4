"""A linear layer whose products are in 8-bit integers, for x86 processors.

Weights have a scale for each output, and inputs one for each row, so that a row's result does not
depend on its batch. A transformer has a few input channels that are far larger than the others and
would take up all the levels. So each channel is centred, and part of its size is moved into the
weights (Xiao et al., 2023).

A change to the results needs a new `INT8_MARK`.
"""

from collections.abc import Iterator
from functools import cache, partial

import torch
from torch import Tensor
from torch.nn.functional import gelu, linear

from bench.models.linear import Gelu

#: A layer measures its channels on its first input of this many rows, and is exact until then.
CALIBRATION_ROWS = 128
_ZERO = 128  # The product takes unsigned inputs.
_INPUT_LEVELS = 127  # On each side of zero.
# The usual scale has room for twice this quantile of the rows' sizes. First tokens lie above it.
_USUAL_QUANTILE, _MARGIN = 0.95, 2
_LINES_AT_ONCE = 256
_ONE_BY_ONE = ([1, 1], [0, 0], [1, 1], 1)  # A convolution's stride, padding, dilation and groups.


class Int8Linear:
    """x Wᵀ + b, then maybe a GELU, in float32. The GELU is the exact one, near GPT-2's."""

    def __init__(self, weight: Tensor, bias: Tensor | None, gelu: Gelu | None = None) -> None:
        self._weight, self._gelu = weight, gelu  # [outputs, inputs]
        self._bias = torch.zeros(len(weight)) if bias is None else bias.float().clone()
        self._widens = len(weight) > weight.shape[1]

    def __call__(self, x: Tensor) -> Tensor:
        rows = x.reshape(-1, x.shape[-1]).float()
        if self._weight.is_mkldnn:
            multiply = self._at_usual_scale if self._widens else self._at_own_scales
            y = multiply(torch.addcmul(self._shift, rows, self._shrink))
        else:
            parts = zip(_parts(self._weight, 0), self._bias.split(_LINES_AT_ONCE), strict=True)
            y = self._activate(torch.cat([linear(rows, *part) for part in parts], dim=1))
            if len(rows) >= CALIBRATION_ROWS:
                self._quantize(rows)
        return y.view(*x.shape[:-1], -1)

    def _at_usual_scale(self, rows: Tensor) -> Tensor:
        """A layer that widens follows a norm, so nearly all its rows fit one scale.

        The product can then add the bias and the GELU itself, with no pass over its wide output.
        """
        multiply = partial(self.product, bias=self._bias_with_zero, gelu=bool(self._gelu))
        if max(abs(float(end)) for end in rows.aminmax()) <= _INPUT_LEVELS:
            return multiply(_levels(rows))
        [too_large] = (_largest(rows) > _INPUT_LEVELS).nonzero(as_tuple=True)
        outliers = self._at_own_scales(rows[too_large])
        return multiply(_levels(rows)).index_copy_(0, too_large, outliers)

    def _at_own_scales(self, rows: Tensor) -> Tensor:
        steps = _largest(rows).clamp_(min=1e-20)[:, None] / _INPUT_LEVELS  # [rows, 1]
        y = self.product(_levels(rows.div_(steps)), self._of_zero)
        return self._activate(torch.addcmul(self._bias, y, steps, out=y))

    def _activate(self, y: Tensor) -> Tensor:
        return gelu(y) if self._gelu else y

    def product(self, levels: Tensor, bias: Tensor | None = None, gelu: bool = False) -> Tensor:
        """Of inputs in unsigned levels: [rows, inputs] -> [rows, outputs], in float32."""
        return _product(levels, self._weight, self._steps, self._no_offsets, bias, gelu)

    def _quantize(self, rows: Tensor) -> None:
        centre = rows.mean(0)
        size = (rows - centre).abs().amax(0)
        size = size.clamp(min=float(size.median()) / 2 + 1e-9)  # A quiet channel may wake later.
        squares = torch.cat([part.square_().mean(0) for part in _parts(self._weight, 1)])
        shrink = (squares.sqrt().clamp(min=1e-6) / size).sqrt()
        usual = _largest((rows - centre) * shrink).quantile(_USUAL_QUANTILE).clamp(min=1e-9)
        self._shrink = shrink * _INPUT_LEVELS / (_MARGIN * usual)
        self._shift = -centre * self._shrink
        levels, at_centre, steps, totals = [], [], [], []
        for part in _parts(self._weight, 0):
            at_centre.append(part @ centre)
            steps.append(_largest(part.div_(self._shrink)).clamp(min=1e-20) / _weight_levels())
            totals.append(part.div_(steps[-1][:, None]).round_().sum(1))
            levels.append(part.to(torch.int8))
        self._bias += torch.cat(at_centre)
        self._steps = torch.cat(steps)
        self._of_zero = -_ZERO * torch.cat(totals) * self._steps
        self._bias_with_zero = self._bias + self._of_zero
        self._no_offsets = torch.zeros(len(self._steps), dtype=torch.long)
        self._weight = _packed(torch.cat(levels))


def _parts(weight: Tensor, dimension: int) -> Iterator[Tensor]:
    """Copies in float32, of a few rows or columns each, which stay in the processor's cache."""
    return (part.to(torch.float32, copy=True) for part in weight.split(_LINES_AT_ONCE, dimension))


def _largest(rows: Tensor) -> Tensor:
    return torch.maximum(rows.amax(1), -rows.amin(1))


def _levels(rows: Tensor) -> Tensor:
    # By way of int8, since torch takes three times as long to make uint8 from floats.
    return rows.round_().to(torch.int8).view(torch.uint8).bitwise_xor_(_ZERO)


def _packed(levels: Tensor) -> Tensor:
    weight = levels.to(torch.int8).contiguous()
    if _has_vnni():
        packed: Tensor = torch.ops.onednn.qlinear_prepack(weight, None)
        return packed
    outputs, inputs = weight.shape
    image = [1, inputs, 1, CALIBRATION_ROWS]
    kernel: Tensor = torch.ops.onednn.qconv_prepack(
        weight[..., None, None], torch.ones(outputs), 1.0, 0, *_ONE_BY_ONE, image
    )
    return kernel


def _product(
    levels: Tensor, packed: Tensor, steps: Tensor, offsets: Tensor, bias: Tensor | None, gelu: bool
) -> Tensor:
    """Without VNNI, oneDNN's matrix product lays out the weights anew in every call.

    Its convolution does not, so there the rows are read as the pixels of an image.
    """
    operands, output = (1.0, 0, packed, steps, offsets, bias), (1.0, 0, torch.float32)
    plain: tuple[str, list[float], str] = ("none", [], "")
    if _has_vnni():
        activation = ("gelu", [], "none") if gelu else plain
        y: Tensor = torch.ops.onednn.qlinear_pointwise(levels, *operands, *output, *activation)
        return y
    image = levels[None, None].permute(0, 3, 1, 2)  # [1, inputs, 1, rows], stored row by row.
    y = torch.ops.onednn.qconv_pointwise(image, *operands, *_ONE_BY_ONE, *output, *plain)[0, :, 0].T
    return torch.nn.functional.gelu(y) if gelu else y


@cache
def _has_vnni() -> bool:
    return any(map(torch.cpu.get_capabilities().get, ("avx512_vnni", "avx_vnni")))


@cache
def _weight_levels() -> int:
    """On each side of zero. Without VNNI, two products are added in 16 bits, and 127 overflow."""
    if not torch.cpu.get_capabilities().get("avx512_vnni"):
        return 63
    # A user can still hold oneDNN to older instructions, so try the largest product.
    size = 64
    offsets = torch.zeros(size, dtype=torch.long)
    inputs, weight = torch.full((size, size), 255, dtype=torch.uint8), torch.full((size, size), 127)
    y = _product(inputs, _packed(weight), torch.ones(size), offsets, None, gelu=False)
    return 127 if (y == size * 255 * 127).all() else 63
