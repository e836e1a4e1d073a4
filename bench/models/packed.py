"""BERT's layers on sequences that are laid end to end, so that no padding is read."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention


def has_bert_layers(config: Any) -> bool:
    return config.model_type in ("bert", "roberta", "xlm-roberta") and not config.is_decoder


def packed_states(model: Any, sequences: Sequence[list[int]]) -> list[Tensor]:
    """[all tokens, width] of the embeddings and of each layer. Sort the sequences by length."""
    groups = [torch.tensor(list(same), device=model.device) for _, same in groupby(sequences, len)]
    states = [torch.cat([model.embeddings(input_ids=ids).flatten(0, 1) for ids in groups])]
    for layer in model.encoder.layer:
        read = _attend(layer.attention.self, states[-1], groups)
        mixed = layer.attention.output(read, states[-1])
        states.append(layer.output(layer.intermediate(mixed), mixed))
    return states


def _attend(attention: Any, states: Tensor, groups: Sequence[Tensor]) -> Tensor:
    """Each token reads its own sequence. A group is the [sequences, tokens] ids of one length."""
    projections = attention.query, attention.key, attention.value
    sizes, heads, read = [ids.numel() for ids in groups], attention.num_attention_heads, []
    projected = (project(states).split(sizes) for project in projections)
    for ids, *parts in zip(groups, *projected, strict=True):
        queries, keys, values = (part.view(*ids.shape, heads, -1).transpose(1, 2) for part in parts)
        mixed = scaled_dot_product_attention(queries, keys, values)
        read.append(mixed.transpose(1, 2).reshape(ids.numel(), -1))
    return torch.cat(read)
