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
        buckets = self._buckets(ids.shape[1]).to(ids.device)
        states = self.norm(self.words(ids))  # [batch, tokens, width]
        for layer in self.layers[:-1]:
            states = layer(states, buckets)
        first = self.layers[-1](states, buckets[:1])[:, 0]  # No other token is read after this.
        logits: Tensor = self.classify(gelu(self.pool(first)))
        return logits

    def _buckets(self, tokens: int) -> Tensor:
        """[queries, keys]: their distance, which is exact when near and logarithmic beyond."""
        distance = torch.arange(tokens)[:, None] - torch.arange(tokens)
        near, farthest = self.config.position_buckets // 2, self.config.max_position_embeddings - 1
        share = torch.log(distance.abs().clamp(min=near) / near) / math.log(farthest / near)
        far = distance.sign() * (near + torch.ceil(share * (near - 1)).long())
        return torch.where(distance.abs() <= near, distance, far).clamp(-2 * near, 2 * near - 1)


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
        self.norm = layer.output.LayerNorm
        # [heads, 2 * buckets, head width]. An adapter on `query` or `key` leaves these as they are.
        self.register_buffer("position_queries", self._split(self.query(positions)), False)
        self.register_buffer("position_keys", self._split(self.key(positions)), False)

    def forward(self, states: Tensor, buckets: Tensor) -> Tensor:
        """The new states of as many tokens, from the first, as `buckets` has rows."""
        asking = states[:, : len(buckets)]
        queries, keys = self._split(self.query(asking)), self._split(self.key(states))
        weights = self._scores(queries, keys, buckets).softmax(-1)  # [batch, heads, queries, keys]
        read = (weights @ self._split(self.value(states))).transpose(1, 2).flatten(2)
        mixed = self.mix_norm(asking + self.mix(read))
        result: Tensor = self.norm(mixed + self.narrow(gelu(self.widen(mixed))))
        return result

    def _scores(self, queries: Tensor, keys: Tensor, buckets: Tensor) -> Tensor:
        """Content to content, content to position and position to content (their Equation 4)."""
        middle, lowest = self.position_keys.shape[1] // 2, int(buckets.min())
        reached = slice(middle + lowest, middle + int(buckets.max()) + 1)
        index = (buckets - lowest).expand(*keys.shape[:2], -1, -1)  # [batch, heads, queries, keys]
        to_position = torch.einsum("bhqw,hpw->bhqp", queries, self.position_keys[:, reached])
        to_content = torch.einsum("hpw,bhkw->bhpk", self.position_queries[:, reached], keys)
        scores = queries @ keys.mT + to_position.gather(3, index) + to_content.gather(2, index)
        return scores / math.sqrt(3 * keys.shape[-1])

    def _split(self, states: Tensor) -> Tensor:
        """[..., tokens, width] to [..., heads, tokens, head width]."""
        return states.view(*states.shape[:-1], self.heads, -1).transpose(-3, -2)
