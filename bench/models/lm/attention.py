"""Attention over a cache, for new tokens that each see the slots `visible` [trees, new, slots].

Queries, keys and values are [trees, heads, rows, head width]. Keys and values may have fewer heads.
"""

import warnings
from functools import partial
from typing import Protocol

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag, scaled_dot_product_attention


class Attention(Protocol):
    def __call__(self, queries: Tensor, keys: Tensor, values: Tensor, scale: float) -> Tensor: ...


class MaskedAttention:
    """Every query meets every slot, and a mask hides the rest."""

    def __init__(self, visible: Tensor, dtype: torch.dtype) -> None:
        zeros = torch.zeros_like(visible, dtype=dtype)
        self._mask = zeros.masked_fill_(~visible, -torch.inf)[:, None]

    def __call__(self, queries: Tensor, keys: Tensor, values: Tensor, scale: float) -> Tensor:
        compute = scaled_dot_product_attention if queries.dtype == keys.dtype else _in_bfloat16
        if (group := queries.shape[1] // keys.shape[1]) == 1:
            return compute(queries, keys, values, self._mask, scale=scale)
        # A group's heads count as more rows of one head, so its keys are read once and not copied.
        rows = queries.reshape(*keys.shape[:2], -1, keys.shape[3])
        mask = self._mask.repeat(1, 1, group, 1)
        return compute(rows, keys, values, mask, scale=scale).reshape_as(queries)


class ListedAttention:
    """A query meets only the slots that it sees, which in a wide tree are few. For a CPU."""

    def __init__(self, visible: Tensor, slots: int, query_heads: int, key_heads: int) -> None:
        trees, counts = len(visible), visible.sum(-1, keepdim=True)
        numbered = partial(torch.arange, device=visible.device)
        is_real = numbered(int(counts.max())) < counts  # [trees, new, most]
        seen = torch.zeros_like(is_real, dtype=torch.long)
        seen[is_real] = visible.nonzero()[:, -1]
        heads = numbered(trees * query_heads) // (query_heads // key_heads)
        # For each query, its rows in a table of all trees', heads' and slots' keys.
        self._rows = (heads.view(trees, -1, 1, 1) * slots + seen[:, None]).flatten(0, 2)
        queries, most = self._rows.shape
        mask = is_real.float().log()[:, None].expand(-1, query_heads, -1, -1)  # 0 or -inf.
        with warnings.catch_warnings(action="ignore"):  # That sparse tensors are in beta.
            self._mask = torch.sparse_csr_tensor(
                numbered(queries + 1) * most,
                self._rows.flatten(),
                mask.flatten(),
                (queries, trees * key_heads * slots),
                device=visible.device,
                check_invariants=False,  # Padding names the first slot again.
            )

    def __call__(self, queries: Tensor, keys: Tensor, values: Tensor, scale: float) -> Tensor:
        q, k, v = (each.flatten(0, 2) for each in (queries.float(), keys, values))
        scores = torch.sparse.sampled_addmm(self._mask, q, k.T, alpha=scale)
        shares = scores.values().view(self._rows.shape).softmax(-1).to(v.dtype)
        return embedding_bag(self._rows, v, mode="sum", per_sample_weights=shares).view_as(queries)


def _in_bfloat16(
    queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor, *, scale: float
) -> Tensor:
    """For int8. At these sizes, oneDNN's plain products beat torch's fused attention."""
    scores = (queries * scale).to(keys.dtype) @ keys.mT
    return scores.add_(mask).softmax(-1) @ values
