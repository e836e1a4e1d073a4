"""A causal language model with a cache. Ids are in the model's own reading order."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple, Protocol

import torch
from torch import Tensor
from torch.nn.functional import pad

from bench.core.errors import BenchError
from bench.core.hardware import Hardware
from bench.models.lm import MEMORY_GB
from bench.models.lm.attention import Attention, ListedAttention, MaskedAttention
from bench.models.lm.cache import TreeCache
from bench.models.lm.head import OutputHead
from bench.models.lm.static import StaticBranching

# Enough rows to keep matrix products at full rate, and few enough to bound memory.
TOKENS_AT_ONCE = {"cpu": 1024, "cuda": 8192}

Branching = Callable[[Tensor, Tensor], Tensor]


class Heads(NamedTuple):
    queries: int
    keys: int  # And values. Fewer than the queries if a group of heads shares them.
    width: int

    @classmethod
    def dividing(cls, width: int, count: int) -> "Heads":
        return cls(count, count, width // count)


class Block(Protocol):
    """A transformer layer, but for the attention itself."""

    scale: float

    def before_attention(self, x: Tensor) -> Tensor:
        """[..., width] -> queries, keys and values side by side, head after head."""

    def after_attention(self, x: Tensor, attended: Tensor) -> Tensor: ...


class LanguageModel(ABC):
    """Its cache holds trees of tokens, and has a `size` to `rewind` to."""

    head: OutputHead
    max_tokens: int
    _root: Any  # The cache that a new one starts as.

    def __init__(self, bytes_per_token: int, hardware: Hardware) -> None:
        self.device, self._bytes_per_token = hardware.device, bytes_per_token
        self.limit_memory(MEMORY_GB)

    def limit_memory(self, gigabytes: float) -> None:
        """Of the keys and values. One sequence is held whatever its size."""
        self.cached_tokens = max(1, int(gigabytes * 2**30 / self._bytes_per_token))
        fastest = TOKENS_AT_ONCE.get(self.device.type, TOKENS_AT_ONCE["cpu"])
        self.tokens_at_once = min(fastest, self.cached_tokens)

    def halve_batches(self) -> bool:
        """False if they are already of one sequence."""
        could = self.cached_tokens > 1
        self.cached_tokens = max(1, self.cached_tokens // 2)
        self.tokens_at_once = max(1, self.tokens_at_once // 2)
        return could

    def start_with(self, ids: Sequence[int]) -> None:
        """From now on, every tree hangs under these ids."""
        root = self.new_cache(1, len(ids), 1)
        self.read(root, [ids], predict=1)
        self._root = root
        self.max_tokens -= len(ids)

    @abstractmethod
    def new_cache(self, trees: int, tokens: int, predictions: int, prefix: Any = None) -> Any:
        """Room for `tokens` more tokens a tree, and for `predictions` of them in one call."""

    @abstractmethod
    def read(self, cache: Any, rows: Sequence[Sequence[int]], predict: int) -> Tensor:
        """Add a row of ids to each tree's trunk, padding short rows at their start.

        Returns the states that predict what follows each of the last `predict` ids:
        [trees, predict, width].
        """

    @abstractmethod
    def branch(self, cache: Any, ids: Tensor, parents: Tensor) -> Tensor:
        """Hang ids [trees, new] under the tips `parents` [new]. Returns [trees, new, width]."""

    def branching(self, cache: Any, tips: int, static_shapes: bool) -> Branching:
        """`branch` on this cache, for `tips` tips at most. Nothing else may then use the cache."""
        if static_shapes:
            raise BenchError("system.static_shapes is not for models that run on transformers.")
        return partial(self.branch, cache)

    def _padded(self, rows: Sequence[Sequence[int]]) -> Tensor:
        longest = max(map(len, rows))
        padded = [[-1] * (longest - len(row)) + list(row) for row in rows]
        return torch.tensor(padded, device=self.device)


class TreeModel(LanguageModel):
    """A transformer in plain torch over a `TreeCache`, which stores a shared prefix once."""

    def __init__(self, blocks: Sequence[Block], heads: Heads, hardware: Hardware) -> None:
        values = 2 * len(blocks) * heads.keys * heads.width
        widest = torch.float32 if hardware.device.type == "cpu" else hardware.dtype
        super().__init__(values * widest.itemsize, hardware)
        self._blocks, self._heads, self._dtype = blocks, heads, hardware.stored_dtype
        empty = torch.empty(1, heads.keys, 0, heads.width, device=self.device, dtype=self._dtype)
        memory = [empty] * (2 * len(blocks))
        self._root: TreeCache = TreeCache(memory, is_snug=self._dtype != hardware.dtype)

    def new_cache(
        self, trees: int, tokens: int, predictions: int, prefix: TreeCache | None = None
    ) -> TreeCache:
        return (prefix or self._root).fork(trees, tokens + self._slots_to_predict(predictions))

    def read(self, cache: TreeCache, rows: Sequence[Sequence[int]], predict: int) -> Tensor:
        ids = self._padded(rows)
        return self._advance(cache, ids.clamp(min=0), cache.grow_trunk(ids >= 0), predict)

    def read_limbs(self, cache: TreeCache, limbs: Sequence[Sequence[int]]) -> Tensor:
        """Hang each run of ids under the trunk of a lone tree. Their ends become its tips.

        Returns the state that predicts what follows each: [limbs, width].
        """
        # The ends come last, since only the last rows go through the top layer.
        ids = [*(token for limb in limbs for token in limb[:-1]), *(limb[-1] for limb in limbs)]
        owners = [*(i for i, limb in enumerate(limbs) for _ in limb[:-1]), *range(len(limbs))]
        visible = cache.grow_limbs(torch.tensor(owners, device=self.device), len(limbs))
        return self._advance(cache, torch.tensor([ids], device=self.device), visible, len(limbs))[0]

    def branch(self, cache: TreeCache, ids: Tensor, parents: Tensor) -> Tensor:
        return self._advance(cache, ids, cache.grow_branches(parents), len(parents))

    def branching(self, cache: TreeCache, tips: int, static_shapes: bool) -> Branching:
        if static_shapes:
            return StaticBranching(self._advance, cache, tips, self._slots_to_predict(tips))
        if self.device.type == "cpu":  # On a GPU, the slots that a mask hides cost next to nothing.
            cache.spread()
        return partial(self.branch, cache)

    @abstractmethod
    def _advance(self, cache: TreeCache, ids: Tensor, visible: Tensor, predict: int) -> Tensor:
        """Run ids [trees, new], which see the slots `visible` [trees, new, slots]."""

    def _slots_to_predict(self, predictions: int) -> int:
        return 0

    def _transform(
        self,
        cache: TreeCache,
        x: Tensor,
        visible: Tensor,
        keep: int,
        rotate: Callable[[Tensor], None] | None = None,
    ) -> Tensor:
        """The layers, on x [trees, new, width] in the last slots. Returns its last `keep` rows.

        `rotate` marks the queries and keys with their positions.
        """
        (trees, new, slots), heads = visible.shape, self._heads
        attend = self._attention(cache, visible)
        for layer, block in enumerate(self._blocks):
            projected = block.before_attention(x).view(trees, new, -1, heads.width)
            projected = projected.transpose(1, 2)  # [trees, all three's heads, new, head width]
            if rotate:
                rotate(projected[:, : heads.queries + heads.keys])
            queries, keys, values = projected.split([heads.queries, heads.keys, heads.keys], dim=1)
            keys, values = cache.write(layer, slots - new, keys, values)
            if layer == len(self._blocks) - 1 and keep < new:
                x, queries = x[:, -keep:], queries[:, :, -keep:]  # The rest owed keys and values.
                attend = self._attention(cache, visible[:, -keep:])
            attended = attend(queries, keys, values, block.scale)
            x = block.after_attention(x, attended.transpose(1, 2).flatten(2))
        return x

    def _attention(self, cache: TreeCache, visible: Tensor) -> Attention:
        slots = cache.reserve(visible.shape[2])
        if cache.is_spread:
            return ListedAttention(visible, slots, self._heads.queries, self._heads.keys)
        return MaskedAttention(pad(visible, (0, slots - visible.shape[2])), self._dtype)
