"""What systems ask of a language model: continue, mix, and score. Ids are in its reading order."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import takewhile

import numpy as np
import torch
from torch import Tensor

from bench.models.lm.model import LanguageModel
from bench.models.lm.nucleus import sample_nucleus

Ids = Sequence[int]


def sample_continuations(
    model: LanguageModel,
    prompt: Ids,
    count: int,
    length: int,
    top_p: float,
    rng: np.random.Generator,
    static_shapes: bool = False,
) -> list[list[int]]:
    """`count` independent continuations of one prompt, which is encoded once."""
    return sample_product_of_experts(model, [prompt], [1], count, length, top_p, rng, static_shapes)


def sample_product_of_experts(
    model: LanguageModel,
    prompts: Sequence[Ids],
    weights: Sequence[float],
    count: int,
    length: int,
    top_p: float,
    rng: np.random.Generator,
    static_shapes: bool = False,
) -> list[list[int]]:
    """Samples from Πᵢ p(· | promptᵢ + sample so far)^wᵢ, normalised at each token.

    Each expert has one tree. Samples that agree so far share a tip, and are computed once.
    """
    experts, device, longest = len(prompts), model.device, max(map(len, prompts))
    if len(parts := _split(count, model.cached_tokens // (experts * (longest + length)))) > 1:
        sample = partial(sample_product_of_experts, model, prompts, weights)
        return [ids for part in parts for ids in sample(part, length, top_p, rng, static_shapes)]
    mix = torch.tensor(weights, dtype=torch.float32, device=device)
    cache = model.new_cache(experts, longest + count * length, count)
    hidden = model.read(cache, prompts, predict=1)  # [experts, tips, width]
    branch = model.branching(cache, count, static_shapes)
    tip_of_sample = torch.zeros(count, dtype=torch.long, device=device)
    vocabulary = model.head.size
    steps: list[Tensor] = []
    for step in range(length):
        if step:
            edges = tip_of_sample * vocabulary + steps[-1]
            edges, tip_of_sample = edges.unique(return_inverse=True)
            ids, parents = (edges % vocabulary).expand(experts, -1), edges // vocabulary
            hidden = branch(ids, parents)
        mixed = torch.einsum("e,etw->tw", mix, hidden)
        probabilities = model.head.sampling_logits(mixed).softmax(-1)  # [tips, vocabulary]
        steps.append(sample_nucleus(probabilities, top_p, rng, tip_of_sample))
    return torch.stack(steps, dim=1).tolist()


def predicting_states(model: LanguageModel, prompts: Sequence[Ids], text: Ids) -> Tensor:
    """The states that predict each token of `text` after each prompt: [prompts, text, width]."""
    tokens = max(map(len, prompts)) + len(text) - 1
    batch = max(1, model.tokens_at_once // tokens)
    states = []
    for start in range(0, len(prompts), batch):
        rows = [[*prompt, *text[:-1]] for prompt in prompts[start : start + batch]]
        states.append(model.read(model.new_cache(len(rows), tokens, len(text)), rows, len(text)))
    return torch.cat(states)


def continuation_log_probabilities(
    model: LanguageModel, prompts: Sequence[Ids], continuations: Sequence[Ids]
) -> Tensor:
    """log p(continuation | prompt), [prompts, continuations]. Each prompt is encoded once."""
    longest = max(map(len, continuations))
    widest = max(map(len, prompts))
    batch = min(
        model.tokens_at_once // max(longest, widest), model.cached_tokens // (longest + widest)
    )
    batch = max(1, batch)
    by_length = sorted(range(len(prompts)), key=lambda index: len(prompts[index]))
    scores = torch.empty(len(prompts), len(continuations), device=model.device)
    for start in range(0, len(prompts), batch):
        indices = by_length[start : start + batch]
        rows = [prompts[index] for index in indices]
        cache = model.new_cache(len(rows), len(rows[-1]) + longest, longest)
        first = model.read(cache, rows, predict=1)
        end_of_prompts = cache.size
        columns = []
        for ids in continuations:
            cache.rewind(end_of_prompts)
            rest = [model.read(cache, [ids[:-1]] * len(rows), len(ids) - 1)] if ids[1:] else []
            hidden = torch.cat([first, *rest], dim=1)  # [rows, len(ids), width]
            targets = torch.tensor(ids, device=model.device).expand(len(rows), -1)
            columns.append(model.head.log_probabilities(hidden, targets).sum(-1))
        scores[torch.tensor(indices, device=model.device)] = torch.stack(columns, dim=1)
    return scores


def branch_log_probabilities(
    model: LanguageModel, prompt: Ids, continuations: Sequence[Ids]
) -> Tensor:
    """log p(continuation | prompt) for one prompt and many continuations: [continuations]."""
    return branch_token_log_probabilities(model, prompt, continuations).sum(-1)


def branch_token_log_probabilities(
    model: LanguageModel, prompt: Ids, continuations: Sequence[Ids]
) -> Tensor:
    """The same for each token, with 0 past a continuation's end: [continuations, longest]."""
    prefix = model.new_cache(1, len(prompt), 1)
    first = model.read(prefix, [prompt], predict=1)  # [1, 1, width]
    longest = max(map(len, continuations))
    batch = min(model.tokens_at_once // longest, model.cached_tokens // (len(prompt) + longest))
    scores = []
    for start in range(0, len(continuations), max(1, batch)):
        part = continuations[start : start + max(1, batch)]
        rows = [[*ids, *[0] * (longest - len(ids))] for ids in part]  # No id sees what follows it.
        hidden = first.expand(len(rows), -1, -1)
        if longest > 1:
            cache = model.new_cache(len(rows), longest, longest, prefix)
            rest = model.read(cache, [row[:-1] for row in rows], longest - 1)
            hidden = torch.cat([hidden, rest], dim=1)  # [rows, longest, width]
        lengths = torch.tensor(list(map(len, part)), device=model.device)
        is_real = torch.arange(longest, device=model.device) < lengths[:, None]
        targets = torch.tensor(rows, device=model.device)[is_real]
        log_p = model.head.log_probabilities(hidden[is_real], targets)
        scores.append(log_p.new_zeros(is_real.shape).masked_scatter_(is_real, log_p))
    return torch.cat(scores)


def common_start(rows: Iterable[Ids]) -> list[int]:
    columns = zip(*rows, strict=False)
    return [ids[0] for ids in takewhile(lambda ids: len(set(ids)) == 1, columns)]


def _split(count: int, most: int) -> list[int]:
    """Into as few parts as the memory allows, of about one size."""
    return [len(part) for part in np.array_split(range(count), -(-count // max(1, most)))]
