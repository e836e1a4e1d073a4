"""Inference-only layers. Products run in the chosen precision; sums and norms in float32."""

from collections.abc import Callable, Mapping
from functools import partial

import torch
from torch import Tensor
from torch.nn.functional import layer_norm, rms_norm

from bench.core.hardware import INT8, Hardware
from bench.models.files import OnDemand
from bench.models.linear import Gelu, Linear
from bench.models.lm.int8 import Int8Linear

Layer = Callable[[Tensor], Tensor]

OUTPUT_LAYER = "lm_head.weight"


class Weights:
    """A checkpoint's tensors, handed out as layers on the device."""

    def __init__(self, tensors: Mapping[str, Tensor], epsilon: float, hardware: Hardware) -> None:
        self.tensors, self._epsilon, self._hardware = tensors, epsilon, hardware

    def table(self, name: str) -> Tensor:
        # A copy, so that the checkpoint's memory map can be let go.
        return self.tensors[name].to(self._hardware.device, torch.float32, copy=True)

    def norm(self, name: str) -> Layer:
        weight, bias = self.table(f"{name}.weight"), self.table(f"{name}.bias")
        epsilon = self._epsilon  # The layer must not hold `self`, and with it the checkpoint.
        return lambda x: layer_norm(x.float(), weight.shape, weight, bias, epsilon)

    def rms_norm(self, name: str) -> Layer:
        weight, epsilon = self.table(f"{name}.weight"), self._epsilon
        return lambda x: rms_norm(x.float(), list(weight.shape), weight, epsilon)

    def linear(
        self,
        *names: str,
        input_major: bool = False,
        gelu: Gelu | None = None,
        has_bias: bool = True,
    ) -> Layer:
        """One layer, or several with the same input fused into one."""

        def make() -> Layer:
            weights = [self.tensors[f"{name}.weight"] for name in names]
            weight = torch.cat([w.T if input_major else w for w in weights])
            bias = torch.cat([self.tensors[f"{name}.bias"] for name in names]) if has_bias else None
            return make_linear(weight, bias, self._hardware, gelu)

        return _MadeAtFirstUse(make) if self._hardware.precision == INT8 else make()


class _MadeAtFirstUse:
    """Calibration then reads and quantises a layer at a time, and no model is whole in float32."""

    def __init__(self, make: Callable[[], Layer]) -> None:
        self._layer: Layer = partial(self._first_use, make)

    def _first_use(self, make: Callable[[], Layer], x: Tensor) -> Tensor:
        self._layer = make()
        return self._layer(x)

    def __call__(self, x: Tensor) -> Tensor:
        return self._layer(x)


def with_both_ends(
    tensors: Mapping[str, Tensor], prefix: str, embedding: str, is_tied: bool
) -> Mapping[str, Tensor]:
    """Without `prefix` in their names. As in `transformers`, a tie only supplies a lacking end."""
    readers = {name.removeprefix(prefix): partial(tensors.__getitem__, name) for name in tensors}
    if is_tied:
        stored = readers[OUTPUT_LAYER if OUTPUT_LAYER in readers else embedding]
        readers = dict.fromkeys((embedding, OUTPUT_LAYER), stored) | readers
    return OnDemand(readers)


def make_linear(
    weight: Tensor, bias: Tensor | None, hardware: Hardware, gelu: Gelu | None = None
) -> Layer:
    if hardware.precision == INT8:
        return Int8Linear(weight, bias, gelu)
    return Linear(weight, bias, hardware, gelu)
