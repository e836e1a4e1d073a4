"""Attention over a cache's keys and values."""

from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention


def attend(queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor, scale: float) -> Tensor:
    """All are [trees, heads, rows, head width], but the mask, which is [trees, 1, new, slots]."""
    compute = scaled_dot_product_attention if queries.dtype == keys.dtype else _in_bfloat16
    if (group := queries.shape[1] // keys.shape[1]) == 1:
        return compute(queries, keys, values, mask, scale=scale)
    # A group's heads count as more rows of one head, so its keys are read once and never copied.
    rows, mask = queries.reshape(*keys.shape[:2], -1, keys.shape[3]), mask.repeat(1, 1, group, 1)
    return compute(rows, keys, values, mask, scale=scale).reshape_as(queries)


def _in_bfloat16(
    queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor, *, scale: float
) -> Tensor:
    """For int8. At these sizes, oneDNN's plain products beat torch's fused attention."""
    scores = (queries * scale).to(keys.dtype) @ keys.mT
    return scores.add_(mask).softmax(-1) @ values
