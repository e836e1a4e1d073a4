"""A linear layer for inference, with the fastest product that the hardware has."""

from typing import Literal

import torch
from torch import Tensor
from torch.nn.functional import gelu, linear

from bench.core.hardware import Hardware

Gelu = Literal["none", "tanh"]  # Torch's names for the exact form and for GPT-2's approximation.


class Linear:
    """x Wᵀ + b, then maybe a GELU. On x86, W is packed once into the layout that oneDNN reads."""

    def __init__(
        self, weight: Tensor, bias: Tensor | None, hardware: Hardware, gelu: Gelu | None = None
    ) -> None:
        self._dtype, self._gelu = hardware.dtype, gelu
        self._weight = weight.to(hardware.device, self._dtype).contiguous()  # [outputs, inputs]
        self._bias = None if bias is None else bias.to(hardware.device, self._dtype, copy=True)
        if _can_pack(hardware):
            self._weight = torch.ops.mkldnn._reorder_linear_weight(self._weight, 128)

    def __call__(self, x: Tensor) -> Tensor:
        x = x.to(self._dtype).contiguous()
        if not self._weight.is_mkldnn:
            y = linear(x, self._weight, self._bias)
            return gelu(y, approximate=self._gelu) if self._gelu else y
        fused: Tensor = torch.ops.mkldnn._linear_pointwise(
            x, self._weight, self._bias, "gelu" if self._gelu else "none", [], self._gelu or ""
        )
        return fused


def _can_pack(hardware: Hardware) -> bool:
    if hardware.device.type != "cpu" or not torch.backends.mkldnn.is_available():
        return False
    if torch.cpu.get_capabilities().get("architecture") != "x86_64":
        return False
    return hardware.dtype == torch.float32 or bool(torch.ops.mkldnn._is_mkldnn_bf16_supported())
