"""DeBERTa-v3 (He et al., 2021) as a classifier of unpadded batches.

`transformers` projects all 512 relative positions in every layer, for every batch. Here they are
projected once, and a batch reads only those that its length can reach.
"""

import math
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu

from bench.core.errors import BenchError
from bench.models.files import ModelFiles

_LAYOUT = {
    "model_type": "deberta-v2",
    "share_att_key": True,
    "norm_rel_ebd": "layer_norm",
    "position_biased_input": False,
    "type_vocab_size": 0,
    "hidden_act": "gelu",
}


class Deberta(nn.Module):
    def __init__(self, files: ModelFiles) -> None:
        from transformers import AutoModelForSequenceClassification

        super().__init__()
        is_alike = all(files.config.get(key) == value for key, value in _LAYOUT.items())
        if not is_alike or files.config.get("conv_kernel_size"):
            raise BenchError(f"'{files.name}' does not have the layout of DeBERTa-v3.")
        model = files.open(AutoModelForSequenceClassification, "the judge", dtype=torch.float32)
        self.config, encoder = model.requires_grad_(False).config, model.deberta.encoder
        self.words = model.deberta.embeddings.word_embeddings
        self.norm = model.deberta.embeddings.LayerNorm
        positions = encoder.get_rel_embedding()  # [2 * buckets, width]
        self.layers = nn.ModuleList(_Layer(layer, positions) for layer in encoder.layer)
        self.pool, self.classify = model.pooler.dense, model.classifier

    def forward(self, ids: Tensor) -> Tensor:
        """[batch, tokens] to [batch, classes]."""
        places = self._places(ids.shape[1]).to(ids.device)
        states = self.norm(self.words(ids))  # [batch, tokens, width]
        for layer in self.layers[:-1]:
            states = layer(states, states, places)
        first = self.layers[-1](states[:, :1], states, places)[:, 0]  # No other is read after it.
        logits: Tensor = self.classify(gelu(self.pool(first)))
        return logits

    def _places(self, tokens: int) -> Tensor:
        """The embedding's row for each distance from a key to a query, from 1 - tokens upwards.

        Distances are exact when near, and logarithmic beyond.
        """
        distance = torch.arange(1 - tokens, tokens)
        near, farthest = self.config.position_buckets // 2, self.config.max_position_embeddings - 1
        share = torch.log(distance.abs().clamp(min=near) / near) / math.log(farthest / near)
        far = distance.sign() * (near + torch.ceil(share * (near - 1)).long())
        buckets = torch.where(distance.abs() <= near, distance, far)
        return torch.clamp(buckets + 2 * near, 0, 4 * near - 1)


class _Layer(nn.Module):
    position_queries: Tensor
    position_keys: Tensor

    def __init__(self, layer: Any, positions: Tensor) -> None:
        super().__init__()
        attention, after = layer.attention.self, layer.attention.output
        self.heads: int = attention.num_attention_heads
        self.query, self.key = attention.query_proj, attention.key_proj
        self.value, self.mix, self.mix_norm = attention.value_proj, after.dense, after.LayerNorm
        self.widen, self.narrow = layer.intermediate.dense, layer.output.dense
        self.activate, self.norm = layer.intermediate.intermediate_act_fn, layer.output.LayerNorm
        # [heads, 2 * buckets, head width]. An adapter on `query` or `key` leaves these as they are.
        self.register_buffer("position_queries", self._split(self.query(positions)), False)
        self.register_buffer("position_keys", self._split(self.key(positions)), False)

    def forward(self, asking: Tensor, states: Tensor, places: Tensor) -> Tensor:
        """The new states of `asking`, which are the first of `states`."""
        queries, keys = self._split(self.query(asking)), self._split(self.key(states))
        weights = self._scores(queries, keys, places).softmax(-1)  # [batch, heads, queries, keys]
        read = (weights @ self._split(self.value(states))).transpose(1, 2).flatten(2)
        mixed = self.mix_norm(asking + self.mix(read))
        result: Tensor = self.norm(mixed + self.narrow(self.activate(self.widen(mixed))))
        return result

    def _scores(self, queries: Tensor, keys: Tensor, places: Tensor) -> Tensor:
        """Content to content, content to position and position to content (their Equation 4)."""
        asking, tokens = queries.shape[2], keys.shape[2]
        rising = places[: tokens + asking - 1]
        to_position = torch.einsum("bhqw,hpw->bhqp", queries, self.position_keys[:, rising.flip(0)])
        to_content = torch.einsum("bhkw,hpw->bhkp", keys, self.position_queries[:, rising])
        scores = queries @ keys.mT + _skewed(to_position, tokens) + _skewed(to_content, asking).mT
        return scores / math.sqrt(3 * keys.shape[-1])

    def _split(self, states: Tensor) -> Tensor:
        """[..., tokens, width] to [..., heads, tokens, head width]."""
        return states.view(*states.shape[:-1], self.heads, -1).transpose(-3, -2)


def _skewed(by_distance: Tensor, columns: int) -> Tensor:
    """[..., rows, distances] to [..., rows, columns], with no copy.

    Each row starts one distance before the row above it, and the last starts at the first.
    """
    *outer, rows, _ = by_distance.shape
    *outer_strides, row_stride, stride = by_distance.stride()
    start = int(by_distance.storage_offset()) + (rows - 1) * stride
    strides = (*outer_strides, row_stride - stride if rows > 1 else 0, stride)
    return by_distance.as_strided((*outer, rows, columns), strides, start)
