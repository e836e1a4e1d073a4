"""Samples that end by themselves, for several prompts that start alike.

All of them live in one tree. Its trunk is the common start, each prompt's own part is a limb, and
the samples branch from there. Samples that agree so far share a tip, and one that has ended costs
nothing more.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby

import numpy as np
import torch
from torch import Tensor

from bench.models.lm.cache import TreeCache
from bench.models.lm.model import TreeModel
from bench.models.lm.nucleus import sample_nucleus

# Every tip attends over all the slots of its tree. With more samples at once, that waste would
# outweigh the gain of reading the weights once for all.
_MOST_SAMPLES = 96


@dataclass(frozen=True)
class Request:
    ids: Sequence[int]  # What follows the trunk.
    most_tokens: int
    rng: np.random.Generator


@dataclass
class Completion:
    request: int
    tip: int
    ids: list[int] = field(default_factory=list)  # With the one that ended it, if any did.
    log_p: float = 0.0  # At a temperature of 1.


def complete(
    model: TreeModel,
    trunk: TreeCache,
    requests: Sequence[Request],
    count: int,
    temperature: float,
    top_p: float,
    endings: Collection[int],
) -> list[list[Completion]]:
    """`count` independent completions for each request."""
    samples: list[Completion] = []
    for batch in _batches(requests, count, model.cached_tokens - trunk.size):
        cache = model.new_cache(1, sum(_slots(each, count) for each in batch), 1, trunk)
        hidden = model.read_limbs(cache, [each.ids for each in batch])  # [tips, width]
        going = [Completion(index, index) for index in range(len(batch)) for _ in range(count)]
        samples += going
        while True:
            _draw(model.head.logits(hidden), going, batch, temperature, top_p)
            going = [s for s in going if s.ids[-1] not in endings]
            going = [s for s in going if len(s.ids) < batch[s.request].most_tokens]
            if not going:
                break
            hidden = _grow(model, cache, going)
    return [samples[start : start + count] for start in range(0, len(samples), count)]


def _draw(
    logits: Tensor,
    samples: list[Completion],
    requests: Sequence[Request],
    temperature: float,
    top_p: float,
) -> None:
    """One more token for each sample, from its tip's row of [tips, vocabulary]."""
    log_totals = logits.logsumexp(-1)
    probabilities = (logits / temperature).softmax(-1) if temperature else None
    for request, group in groupby(samples, lambda sample: sample.request):
        own = list(group)
        tips = torch.tensor([sample.tip for sample in own], device=logits.device)
        if probabilities is None:
            ids = logits[tips].argmax(-1)
        else:
            ids = sample_nucleus(probabilities[tips], top_p, requests[request].rng)
        log_p = logits[tips, ids] - log_totals[tips]
        for sample, token, gain in zip(own, ids.tolist(), log_p.tolist(), strict=True):
            sample.ids.append(token)
            sample.log_p += gain


def _grow(model: TreeModel, cache: TreeCache, samples: list[Completion]) -> Tensor:
    """Read each sample's last token, once for those that agree. Returns [tips, width]."""
    edges: dict[tuple[int, int], int] = {}
    for sample in samples:
        sample.tip = edges.setdefault((sample.tip, sample.ids[-1]), len(edges))
    parents, ids = torch.tensor(list(edges), device=model.device).T
    return model.branch(cache, ids[None], parents)[0]


def _batches(requests: Sequence[Request], count: int, room: int) -> Iterator[list[Request]]:
    batch: list[Request] = []
    for request in requests:
        slots = sum(_slots(each, count) for each in [*batch, request])
        if batch and (slots > room or (len(batch) + 1) * count > _MOST_SAMPLES):
            yield batch
            batch = []
        batch.append(request)
    yield batch


def _slots(request: Request, count: int) -> int:
    return len(request.ids) + count * request.most_tokens
