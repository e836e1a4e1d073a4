"""Inference-only layers. Products run in the chosen precision; sums and norms in float32."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import layer_norm, rms_norm

from bench.core.hardware import INT8, Hardware
from bench.models.linear import Gelu, Linear
from bench.models.lm.int8 import Int8Linear

Layer = Linear | Int8Linear


@dataclass(frozen=True)
class Norm:
    weight: Tensor
    bias: Tensor
    epsilon: float

    def __call__(self, x: Tensor) -> Tensor:
        return layer_norm(x.float(), self.weight.shape, self.weight, self.bias, self.epsilon)


@dataclass(frozen=True)
class RmsNorm:
    weight: Tensor
    epsilon: float

    def __call__(self, x: Tensor) -> Tensor:
        return rms_norm(x.float(), list(self.weight.shape), self.weight, self.epsilon)


class Weights:
    """A checkpoint's tensors, handed out as layers on the device."""

    def __init__(self, tensors: dict[str, Tensor], epsilon: float, hardware: Hardware) -> None:
        self.tensors, self._epsilon, self._hardware = tensors, epsilon, hardware

    def table(self, name: str) -> Tensor:
        # A copy, so that the checkpoint's memory map can be let go.
        return self.tensors[name].to(self._hardware.device, torch.float32, copy=True)

    def norm(self, name: str) -> Norm:
        return Norm(self.table(f"{name}.weight"), self.table(f"{name}.bias"), self._epsilon)

    def rms_norm(self, name: str) -> RmsNorm:
        return RmsNorm(self.table(f"{name}.weight"), self._epsilon)

    def linear(
        self,
        *names: str,
        input_major: bool = False,
        gelu: Gelu | None = None,
        has_bias: bool = True,
    ) -> Layer:
        """One layer, or several with the same input fused into one."""
        weights = [self.tensors[f"{name}.weight"] for name in names]
        weight = torch.cat([w.T if input_major else w for w in weights])
        bias = torch.cat([self.tensors[f"{name}.bias"] for name in names]) if has_bias else None
        return make_linear(weight, bias, self._hardware, gelu)


def make_linear(
    weight: Tensor, bias: Tensor | None, hardware: Hardware, gelu: Gelu | None = None
) -> Layer:
    if hardware.precision == INT8:
        return Int8Linear(weight, bias, gelu)
    return Linear(weight, bias, hardware, gelu)
