"""A preallocated key/value cache that holds trees of tokens, so that a prefix is stored once.

Each tree has a trunk (a prompt) and may then branch. Tokens take slots in order of arrival, and a
mask says which slots are a token's ancestors. All the trees of a cache have the same shape, but
for padding in the trunk.
"""

import torch
from torch import Tensor
from torch.nn.functional import pad

_HEADROOM = 1.25  # Less makes a snug cache move more often, and more makes it slower to read.


class TreeCache:
    """A snug one grows with use and is read whole, since oneDNN would copy a slice first."""

    def __init__(self, memory: Tensor, capacity: int = 0, is_snug: bool = False) -> None:
        self._memory = memory  # [layers, 2, trees, heads, slots, head width]
        self.device, self.trees, self.is_snug = memory.device, memory.shape[2], is_snug
        self.capacity = max(capacity, memory.shape[4])
        self._real = self._ones(self.trees, self.capacity)  # False for padding.
        self._pinned: Tensor | None = None
        self.rewind(0)

    def fork(self, trees: int, room: int) -> "TreeCache":
        """A cache of `trees` trees that all start as this one tree, with `room` more slots."""
        layers, _, _, heads, _, width = self._memory.shape
        capacity = self.size + room
        slots = self.size if self.is_snug else capacity
        memory = self._memory.new_empty(layers, 2, trees, heads, slots, width)
        fork = TreeCache(memory, capacity, self.is_snug)
        fork._memory[..., : self.size, :] = self._memory[..., : self.size, :]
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
        self._memory[..., self.size :, :] = 0  # A mask does not hide NaN.
        self._pinned = slots

    def reserve(self, slots: int) -> int:
        """Make room for so many. Returns how many `write` will then return."""
        if not self.is_snug:
            return slots
        if slots > (held := self._memory.shape[4]):
            more = min(int(slots * _HEADROOM), self.capacity) - held
            self._memory = pad(self._memory, (0, 0, 0, more))
        return self._memory.shape[4]

    def write(self, layer: int, start: int, keys_values: Tensor) -> Tensor:
        """Store [2, trees, heads, new, head width] from slot `start`; return all up to there."""
        if self._pinned is not None:
            stored = keys_values.to(self._memory.dtype)
            return self._memory[layer].index_copy_(3, self._pinned, stored)
        end = start + keys_values.shape[3]
        self._memory[layer, ..., start:end, :] = keys_values
        return self._memory[layer] if self.is_snug else self._memory[layer, ..., :end, :]

    def _claim(self, paths: Tensor) -> Tensor:
        """[new, slots] -> [trees, new, slots]. Padding is seen by itself alone."""
        start, self.size = self.size, paths.shape[1]
        visible = paths & self._real[:, None, : self.size]
        visible.diagonal(start, 1, 2).fill_(True)
        return visible

    def _ones(self, rows: int, columns: int) -> Tensor:
        return torch.ones(rows, columns, dtype=torch.bool, device=self.device)
