"""The least time that a piece of work could take: its products, at this machine's best rate."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any
from unittest.mock import patch

import torch
from torch import Tensor

from bench.core.hardware import INT8, Hardware
from bench.models.linear import Linear
from bench.models.lm.int8 import Int8Linear

_INPUTS, _OUTPUTS, _ROWS = 768, 3072, (256, 1024, 4096)


@dataclass
class Count:
    operations: int = 0


@contextmanager
def counting_products() -> Iterator[Count]:
    """Of the linear layers, padding included. Attention is left out, which lowers the floor."""
    count = Count()

    def counted(call: Callable[[Any, Tensor], Tensor]) -> Callable[[Any, Tensor], Tensor]:
        def wrapper(layer: Any, x: Tensor) -> Tensor:
            y = call(layer, x)
            count.operations += 2 * x.shape[-1] * y.numel()
            return y

        return wrapper

    with ExitStack() as stack:
        for kind in (Linear, Int8Linear):
            stack.enter_context(patch.object(kind, "__call__", counted(kind.__call__)))
        yield count


def product_rate(hardware: Hardware) -> float:
    """Operations a second, in the fastest of many bare products of a feed-forward layer's size."""
    rates = []
    for rows in _ROWS:
        multiply = _bare_product(rows, hardware)
        for _ in range(10):
            started = time.perf_counter()
            float(multiply()[0, 0])  # Reading it waits for a GPU.
            rates.append(2 * rows * _INPUTS * _OUTPUTS / (time.perf_counter() - started))
    return max(rates)


def _bare_product(rows: int, hardware: Hardware) -> Callable[[], Tensor]:
    weight = torch.randn(_OUTPUTS, _INPUTS)
    if hardware.precision == INT8:
        quantized = Int8Linear(weight, None)
        quantized(torch.randn(rows, _INPUTS))
        levels = torch.randint(256, (rows, _INPUTS), dtype=torch.uint8)
        return lambda: quantized.product(levels)
    layer = Linear(weight, None, hardware)
    x = torch.randn(rows, _INPUTS).to(hardware.device, hardware.dtype)
    return lambda: layer(x)
