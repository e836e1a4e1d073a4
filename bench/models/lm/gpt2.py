"""GPT-2, of any size. Trained on reversed ids, it is a backward model."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor

from bench.core.errors import BenchError
from bench.core.hardware import Hardware
from bench.models.linear import Gelu
from bench.models.lm.cache import TreeCache
from bench.models.lm.head import OutputHead
from bench.models.lm.layers import OUTPUT_LAYER, Weights, with_both_ends
from bench.models.lm.model import Heads, TreeModel
from bench.models.lm.vocabulary import Vocabulary

_GELUS: dict[str, Gelu] = {
    "gelu": "none",
    "gelu_new": "tanh",
    "gelu_fast": "tanh",
    "gelu_pytorch_tanh": "tanh",
}


class Gpt2Block:
    def __init__(self, weights: Weights, layer: int, config: dict[str, Any]) -> None:
        name, activation = f"h.{layer}", config.get("activation_function", "gelu_new")
        if activation not in _GELUS:
            raise BenchError(f"A GPT-2 with the activation '{activation}' is not supported.")
        self.scale = 1.0
        if config.get("scale_attn_weights", True):
            self.scale /= (config["n_embd"] / config["n_head"]) ** 0.5
        if config.get("scale_attn_by_inverse_layer_idx"):
            self.scale /= layer + 1
        self._attention_norm = weights.norm(f"{name}.ln_1")
        self._project = weights.linear(f"{name}.attn.c_attn", input_major=True)
        self._merge = weights.linear(f"{name}.attn.c_proj", input_major=True)
        self._mlp_norm = weights.norm(f"{name}.ln_2")
        self._widen = weights.linear(f"{name}.mlp.c_fc", input_major=True, gelu=_GELUS[activation])
        self._narrow = weights.linear(f"{name}.mlp.c_proj", input_major=True)

    def before_attention(self, x: Tensor) -> Tensor:
        return self._project(self._attention_norm(x))

    def after_attention(self, x: Tensor, attended: Tensor) -> Tensor:
        x = x + self._merge(attended)
        return x + self._narrow(self._widen(self._mlp_norm(x)))


class Gpt2(TreeModel):
    def __init__(
        self,
        config: dict[str, Any],
        tensors: Mapping[str, Tensor],
        vocabulary: Vocabulary,
        hardware: Hardware,
    ) -> None:
        is_tied = config.get("tie_word_embeddings", True)
        tensors = with_both_ends(tensors, "transformer.", "wte.weight", is_tied)
        weights = Weights(tensors, config.get("layer_norm_epsilon", 1e-5), hardware)
        blocks = [Gpt2Block(weights, layer, config) for layer in range(config["n_layer"])]
        super().__init__(blocks, Heads.dividing(config["n_embd"], config["n_head"]), hardware)
        self._tokens, self._positions = weights.table("wte.weight"), weights.table("wpe.weight")
        self._final_norm, self._own_tokens = weights.norm("ln_f"), len(self._tokens)
        self.max_tokens = len(self._positions)
        output = tensors[OUTPUT_LAYER]
        self.head = OutputHead(output, None, vocabulary.banned_among(len(output)), hardware)

    def ids_for(self, embeddings: Tensor) -> list[int]:
        """Ids that it reads as these [count, width] embeddings, until the next call."""
        self._tokens = torch.cat([self._tokens[: self._own_tokens], embeddings])
        return list(range(self._own_tokens, len(self._tokens)))

    def _advance(self, cache: TreeCache, ids: Tensor, visible: Tensor, predict: int) -> Tensor:
        ancestors = visible.sum(-1) - 1  # [trees, new]
        x = self._tokens[ids] + self._positions[ancestors]
        return self._final_norm(self._transform(cache, x, visible, predict))
