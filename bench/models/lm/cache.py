"""A preallocated key/value cache that holds trees of tokens, so that a prefix is stored once.

Each tree has a trunk (a prompt) and may then branch. Tokens take slots in order of arrival, and a
mask says which slots are a token's ancestors. All the trees of a cache have the same shape, but
for padding in the trunk.
"""

from itertools import cycle

import torch
from torch import Tensor
from torch.nn.functional import pad

_HEADROOM = 1.25  # Less makes a snug cache move more often, and more makes it slower to read.


class TreeCache:
    """A snug one grows with use and is read whole, since oneDNN would copy a slice first."""

    def __init__(self, memory: list[Tensor], capacity: int = 0, is_snug: bool = False) -> None:
        # Each layer's keys, then its values: [trees, heads, slots, head width]. As one block, they
        # would be too large for the allocator to use again.
        self._memory = memory
        self.device, self.trees, self.is_snug = memory[0].device, len(memory[0]), is_snug
        self.capacity = max(capacity, self._held)
        self._real = self._ones(self.trees, self.capacity)  # False for padding.
        self._pinned: Tensor | None = None
        self.is_spread = False
        self.rewind(0)

    @property
    def _held(self) -> int:
        return self._memory[0].shape[2]

    def fork(self, trees: int, room: int) -> "TreeCache":
        """A cache of `trees` trees that all start as this one tree, with `room` more slots."""
        capacity = self.size + room
        slots = self.size if self.is_snug else capacity
        memory = [self._copied(each, trees, slots, each.dtype) for each in self._memory]
        fork = TreeCache(memory, capacity, self.is_snug)
        fork._real[:, : self.size] = self._real[:, : self.size]
        fork.rewind(self.size)
        return fork

    def rewind(self, size: int) -> None:
        """Forget all but the first `size` slots, which must belong to the trunk."""
        self.size = size
        self._paths = self._ones(1, size)  # [tips, slots]: from the root to each tip.

    def grow_trunk(self, real: Tensor) -> Tensor:
        """Add a run of tokens, [trees, new] with False for padding. Returns what each sees."""
        new = real.shape[1]
        self._real[:, self.size : self.size + new] = real
        paths = self._ones(new, self.size + new).tril(self.size)
        self._paths = paths[-1:]
        return self._claim(paths)

    def grow_limbs(self, owners: Tensor, limbs: int) -> Tensor:
        """Add runs of tokens under the trunk. `owners` [new] says which run each continues.

        The last `limbs` tokens are the ends of the runs, and become the only tips.
        """
        self._real[:, self.size : self.size + len(owners)] = True
        own = (owners[:, None] == owners).tril()
        paths = torch.cat([self._paths.expand(len(owners), -1), own], dim=1)
        self._paths = paths[-limbs:]
        return self._claim(paths)

    def grow_branches(self, parents: Tensor) -> Tensor:
        """Add one token under each of the tips `parents`; these become the only tips."""
        new = len(parents)
        self._real[:, self.size : self.size + new] = True
        own = torch.eye(new, dtype=torch.bool, device=self.device)
        self._paths = torch.cat([self._paths[parents], own], dim=1)
        return self._claim(self._paths)

    def pin(self, slots: Tensor) -> None:
        """From now on, `write` stores wherever `slots` then points, and returns every slot."""
        self.reserve(self.capacity)
        for each in self._memory:
            each[:, :, self.size :] = 0  # A mask does not hide NaN.
        self._pinned = slots

    def spread(self) -> None:
        """From now on it is read slot by slot. It takes all its room, with the keys in float32."""
        dtypes = cycle((torch.float32, self._memory[1].dtype))
        self._memory = [
            self._copied(each, self.trees, self.capacity, next(dtypes)) for each in self._memory
        ]
        self.is_snug = self.is_spread = True

    def reserve(self, slots: int) -> int:
        """Make room for so many. Returns how many `write` will then return."""
        if not self.is_snug:
            return slots
        if slots > self._held:
            more = min(int(slots * _HEADROOM), self.capacity) - self._held
            self._memory = [pad(each, (0, 0, 0, more)) for each in self._memory]
        return self._held

    def write(self, layer: int, start: int, keys: Tensor, values: Tensor) -> list[Tensor]:
        """Store both from slot `start`, and return all up to there."""
        end, memory = start + keys.shape[2], self._memory[2 * layer : 2 * layer + 2]
        for stored, new in zip(memory, (keys, values), strict=True):
            if self._pinned is None:
                stored[:, :, start:end] = new
            else:
                stored.index_copy_(2, self._pinned, new.to(stored.dtype))
        is_whole = self.is_snug or self._pinned is not None
        return memory if is_whole else [stored[:, :, :end] for stored in memory]

    def _copied(self, stored: Tensor, trees: int, slots: int, dtype: torch.dtype) -> Tensor:
        copy = stored.new_empty(trees, stored.shape[1], slots, stored.shape[3], dtype=dtype)
        copy[:, :, : self.size] = stored[:, :, : self.size]
        return copy

    def _claim(self, paths: Tensor) -> Tensor:
        """[new, slots] -> [trees, new, slots]. Padding is seen by itself alone."""
        start, self.size = self.size, paths.shape[1]
        visible = paths & self._real[:, None, : self.size]
        visible.diagonal(start, 1, 2).fill_(True)
        return visible

    def _ones(self, rows: int, columns: int) -> Tensor:
        return torch.ones(rows, columns, dtype=torch.bool, device=self.device)
