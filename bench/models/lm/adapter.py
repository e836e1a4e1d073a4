"""The stored form of a two-stream backward model: what it changes in RoBERTa.

A folder holds `adapter.json` and `adapter.safetensors`. Tensors carry RoBERTa's own names:
`<layer>.down` and `<layer>.up` are low-rank factors to add to `<layer>.weight`, `query` is the
query stream's input vector, and any other tensor replaces the one of its name.
"""

from torch import Tensor

ADAPTER_FORMAT = 1
ADAPTER_CONFIG = "adapter.json"
ADAPTER_WEIGHTS = "adapter.safetensors"

# Text is right-aligned between RoBERTa's two markers, so that a token's position is known
# before the text to its left exists.
START_POSITION = 2
LAST_POSITION = 300
END_POSITION = 301
MAX_TOKENS = LAST_POSITION - START_POSITION


def merge_adapter(base: dict[str, Tensor], adapter: dict[str, Tensor]) -> dict[str, Tensor]:
    """RoBERTa's tensors with the adapter folded in, so that it costs nothing at run time."""
    merged = dict(base)
    for name, tensor in adapter.items():
        layer, _, kind = name.rpartition(".")
        if kind == "down":
            update = adapter[f"{layer}.up"].float() @ tensor.float()
            merged[f"{layer}.weight"] = base[f"{layer}.weight"] + update
        elif kind != "up":
            merged[name] = tensor.float()
    return merged
