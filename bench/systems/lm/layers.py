"""Inference-only layers. Products run in the chosen precision; sums and norms in float32."""

from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor
from torch.nn.functional import gelu, layer_norm, linear

from bench.hardware import Hardware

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


@dataclass(frozen=True)
class Norm:
    weight: Tensor
    bias: Tensor
    epsilon: float

    def __call__(self, x: Tensor) -> Tensor:
        return layer_norm(x.float(), self.weight.shape, self.weight, self.bias, self.epsilon)


class Weights:
    """A checkpoint's tensors, handed out as layers on the device."""

    def __init__(self, tensors: dict[str, Tensor], epsilon: float, hardware: Hardware) -> None:
        self.tensors, self._epsilon, self._hardware = tensors, epsilon, hardware

    def table(self, name: str) -> Tensor:
        # A copy, so that the checkpoint's memory map can be let go.
        return self.tensors[name].to(self._hardware.device, torch.float32, copy=True)

    def norm(self, name: str) -> Norm:
        return Norm(self.table(f"{name}.weight"), self.table(f"{name}.bias"), self._epsilon)

    def linear(self, *names: str, input_major: bool = False, gelu: Gelu | None = None) -> Linear:
        """One layer, or several with the same input fused into one."""
        weights = [self.tensors[f"{name}.weight"] for name in names]
        weight = torch.cat([w.T if input_major else w for w in weights])
        bias = torch.cat([self.tensors[f"{name}.bias"] for name in names])
        return Linear(weight, bias, self._hardware, gelu)


def _can_pack(hardware: Hardware) -> bool:
    if hardware.device.type != "cpu" or not torch.backends.mkldnn.is_available():
        return False
    if torch.cpu.get_capabilities().get("architecture") != "x86_64":
        return False
    return hardware.dtype == torch.float32 or bool(torch.ops.mkldnn._is_mkldnn_bf16_supported())
