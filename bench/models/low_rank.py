"""Folding a stored low-rank adapter (Hu et al., 2021) into the weights that it changes."""

from torch import Tensor


def merge_adapter(base: dict[str, Tensor], adapter: dict[str, Tensor]) -> dict[str, Tensor]:
    """A model's tensors with the adapter folded in, so that it costs nothing at run time."""
    merged = dict(base)
    for name, tensor in adapter.items():
        layer, _, kind = name.rpartition(".")
        if kind == "down":
            update = adapter[f"{layer}.up"].float() @ tensor.float()
            merged[f"{layer}.weight"] = base[f"{layer}.weight"] + update
        elif kind != "up":
            merged[name] = tensor.float()
    return merged
