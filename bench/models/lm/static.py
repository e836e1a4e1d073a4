"""Sampling steps whose tensors keep their shapes and addresses, so that CUDA can replay them.

A step of a small model is hundreds of short kernels, and launching them takes longer than running
them. A graph launches them all at once. In return, each step attends over the whole cache.
"""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn.functional import pad

from bench.core.errors import BenchError
from bench.models.lm.cache import TreeCache

Step = Callable[[], Tensor]
_MOST_REPLAY_ERROR = 0.01  # Relative. It only has to tell rounding from a wrong graph.


class StaticBranching:
    """`LanguageModel.branch` on one cache, always computed for `tips` tips.

    `advance` is the model's, and `spare` counts the slots at the cache's end that it reuses.
    """

    def __init__(
        self,
        advance: Callable[[TreeCache, Tensor, Tensor, int], Tensor],
        cache: TreeCache,
        tips: int,
        spare: int,
    ) -> None:
        room, device = cache.capacity - spare, cache.device
        self._cache, self._tips = cache, tips
        self._ids = ids = torch.zeros(cache.trees, tips, dtype=torch.long, device=device)
        self._visible = visible = ids.new_zeros(cache.trees, tips, room, dtype=torch.bool)
        slots = [*range(cache.size, cache.size + tips), *range(room, cache.capacity)]
        self._slots = torch.tensor(slots, device=device)
        cache.pin(self._slots)
        self._step: Step = lambda: advance(cache, ids, visible, tips)
        self._is_captured = False

    def __call__(self, ids: Tensor, parents: Tensor) -> Tensor:
        new = len(parents)
        visible = self._cache.grow_branches(pad(parents, (0, self._tips - new)))
        self._visible[..., : self._cache.size] = visible
        self._ids[:, :new] = ids
        if not self._is_captured:
            self._step, self._is_captured = capture(self._step, ids.device), True
        hidden = self._step()[:, :new].clone()  # The next replay overwrites it.
        self._slots[: self._tips] += self._tips
        return hidden


def capture(step: Step, device: torch.device) -> Step:
    """On CUDA, a replay of `step`, which must be safe to repeat. Elsewhere, `step` itself."""
    if device.type != "cuda":
        return step
    current, side = torch.cuda.current_stream(device), torch.cuda.Stream(device)
    graph = torch.cuda.CUDAGraph()
    side.wait_stream(current)
    with torch.cuda.device(device), torch.cuda.stream(side):
        expected = step()  # Libraries set up their workspaces now, which a capture forbids.
        with torch.cuda.graph(graph, stream=side):
            output = step()
    current.wait_stream(side)

    def replay() -> Tensor:
        graph.replay()
        return output

    if not (replay() - expected).norm() <= _MOST_REPLAY_ERROR * expected.norm():
        raise BenchError("A CUDA graph gave wrong states. Run with system.static_shapes=false.")
    return replay
