"""RoBERTa as a right-to-left language model, with two streams through the same layers.

A content token attends to itself and to what is on its right, so its keys and values can be
cached. A query stands where the next token will go, attends to the same content and to itself,
and is read by RoBERTa's own head. Nothing else attends to a query, so its slot is reused.
"""

from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import pad

from bench.core.hardware import Hardware
from bench.models.lm import adapter
from bench.models.lm.cache import TreeCache
from bench.models.lm.head import OutputHead
from bench.models.lm.layers import Weights
from bench.models.lm.model import Heads, TreeModel
from bench.models.lm.vocabulary import Vocabulary

_MARKERS = ("<s>", "</s>")


class RobertaBlock:
    def __init__(self, weights: Weights, layer: int, config: dict[str, Any]) -> None:
        name = f"roberta.encoder.layer.{layer}"
        self.scale: float = (config["hidden_size"] / config["num_attention_heads"]) ** -0.5
        parts = (f"{name}.attention.self.{part}" for part in ("query", "key", "value"))
        self._project = weights.linear(*parts)
        self._merge = weights.linear(f"{name}.attention.output.dense")
        self._attention_norm = weights.norm(f"{name}.attention.output.LayerNorm")
        self._widen = weights.linear(f"{name}.intermediate.dense", gelu="none")
        self._narrow = weights.linear(f"{name}.output.dense")
        self._mlp_norm = weights.norm(f"{name}.output.LayerNorm")

    def before_attention(self, x: Tensor) -> Tensor:
        return self._project(x)

    def after_attention(self, x: Tensor, attended: Tensor) -> Tensor:
        x = self._attention_norm(x + self._merge(attended))
        return self._mlp_norm(x + self._narrow(self._widen(x)))


class TwoStreamRoberta(TreeModel):
    """Takes and predicts the forward model's ids: RoBERTa's rows are reordered once, here."""

    max_tokens = adapter.MAX_TOKENS

    def __init__(
        self,
        config: dict[str, Any],
        tensors: dict[str, Tensor],
        vocabulary: Vocabulary,
        own_vocabulary: Vocabulary,
        hardware: Hardware,
    ) -> None:
        weights = Weights(tensors, config["layer_norm_eps"], hardware)
        blocks = [RobertaBlock(weights, i, config) for i in range(config["num_hidden_layers"])]
        heads = Heads.dividing(config["hidden_size"], config["num_attention_heads"])
        super().__init__(blocks, heads, hardware)

        rows = torch.tensor(vocabulary.rows_in(own_vocabulary), device=self.device)
        words = weights.table("roberta.embeddings.word_embeddings.weight")
        self._tokens, self._query = words[rows], weights.table("query")
        self._positions = weights.table("roberta.embeddings.position_embeddings.weight")
        self._positions += weights.table("roberta.embeddings.token_type_embeddings.weight")[0]
        self._input_norm = weights.norm("roberta.embeddings.LayerNorm")
        self._head_dense = weights.linear("lm_head.dense", gelu="none")
        self._head_norm = weights.norm("lm_head.layer_norm")
        bias = weights.table("lm_head.bias")[rows]
        self.head = OutputHead(self._tokens, bias, vocabulary.banned, hardware)
        self._read_markers([words[own_vocabulary.ids[marker]] for marker in _MARKERS])

    def _read_markers(self, embeddings: list[Tensor]) -> None:
        """Every tree starts with the two markers, which attend only to each other."""
        positions = [self._positions[p] for p in (adapter.START_POSITION, adapter.END_POSITION)]
        x = self._input_norm(torch.stack(embeddings) + torch.stack(positions))[None]
        self._root = self._root.fork(1, len(_MARKERS))
        causal = self._root.grow_trunk(torch.ones_like(x[..., 0], dtype=torch.bool))
        self._transform(self._root, x, torch.ones_like(causal), keep=1)

    def _slots_to_predict(self, predictions: int) -> int:
        return predictions

    def _advance(self, cache: TreeCache, ids: Tensor, visible: Tensor, predict: int) -> Tensor:
        positions = adapter.LAST_POSITION - (visible.sum(-1) - 1 - len(_MARKERS))  # [trees, new]
        content = self._tokens[ids] + self._positions[positions]
        queries = self._query + self._positions[positions[:, -predict:] - 1]
        x = self._input_norm(torch.cat([content, queries], dim=1))  # [trees, new + predict, width]

        both = pad(torch.cat([visible, visible[:, -predict:]], dim=1), (0, predict))
        both[:, -predict:, -predict:].diagonal(0, 1, 2).fill_(True)
        return self._head_norm(self._head_dense(self._transform(cache, x, both, predict)))
