"""Llama's layout (Touvron et al., 2023), which SmolLM2 has too.

Against GPT-2's it has rotary positions, keys and values that a group of heads shares, RMS norms,
and a gated feed-forward layer.
"""

from collections.abc import Mapping
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import silu

from bench.core.hardware import Hardware
from bench.models.lm.cache import TreeCache
from bench.models.lm.head import OutputHead
from bench.models.lm.layers import OUTPUT_LAYER, Weights, with_both_ends
from bench.models.lm.model import Heads, TreeModel
from bench.models.lm.vocabulary import Vocabulary


def is_plain_llama(config: dict[str, Any]) -> bool:
    """Not one with quantised weights, or with positions that stretch as its text grows."""
    rope = config.get("rope_parameters") or config.get("rope_scaling") or {}
    return (
        config.get("model_type") == "llama"
        and config.get("hidden_act", "silu") == "silu"
        and "quantization_config" not in config
        and rope.get("rope_type", rope.get("type", "default")) in ("default", "linear", "llama3")
    )


class LlamaBlock:
    def __init__(self, weights: Weights, layer: int, config: Any) -> None:
        name, self.scale = f"layers.{layer}", config.head_dim**-0.5
        of_attention = partial(weights.linear, has_bias=config.attention_bias)
        of_mlp = partial(weights.linear, has_bias=config.mlp_bias)
        self._attention_norm = weights.rms_norm(f"{name}.input_layernorm")
        self._project = of_attention(*(f"{name}.self_attn.{part}_proj" for part in "qkv"))
        self._merge = of_attention(f"{name}.self_attn.o_proj")
        self._mlp_norm = weights.rms_norm(f"{name}.post_attention_layernorm")
        self._widen = of_mlp(f"{name}.mlp.gate_proj", f"{name}.mlp.up_proj")
        self._narrow = of_mlp(f"{name}.mlp.down_proj")

    def before_attention(self, x: Tensor) -> Tensor:
        return self._project(self._attention_norm(x))

    def after_attention(self, x: Tensor, attended: Tensor) -> Tensor:
        x = x + self._merge(attended)
        gate, wide = self._widen(self._mlp_norm(x)).chunk(2, -1)
        return x + self._narrow(silu(gate).mul_(wide))


class Llama(TreeModel):
    def __init__(
        self,
        config: dict[str, Any],
        tensors: Mapping[str, Tensor],
        vocabulary: Vocabulary,
        hardware: Hardware,
    ) -> None:
        from transformers import LlamaConfig
        from transformers.models.llama.modeling_llama import LlamaRotaryEmbedding

        settings: Any = LlamaConfig.from_dict(config)  # With its defaults filled in.
        is_tied = settings.tie_word_embeddings
        tensors = with_both_ends(tensors, "model.", "embed_tokens.weight", is_tied)
        weights = Weights(tensors, settings.rms_norm_eps, hardware)
        heads = Heads(settings.num_attention_heads, settings.num_key_value_heads, settings.head_dim)
        blocks = [LlamaBlock(weights, i, settings) for i in range(settings.num_hidden_layers)]
        super().__init__(blocks, heads, hardware)
        embedding, output = tensors["embed_tokens.weight"], tensors[OUTPUT_LAYER]
        output = embedding if output.equal(embedding) else output  # So that it is held once.
        self._tokens = embedding.to(self.device)  # In the precision stored.
        self._final_norm = weights.rms_norm("norm")
        self._frequencies = LlamaRotaryEmbedding(settings).inv_freq.to(self.device)
        self.max_tokens = settings.max_position_embeddings
        self.head = OutputHead(output, None, vocabulary.banned_among(len(output)), hardware)

    def _advance(self, cache: TreeCache, ids: Tensor, visible: Tensor, predict: int) -> Tensor:
        ancestors = visible.sum(-1) - 1  # [trees, new]
        angles = ancestors[:, None, :, None] * self._frequencies  # [trees, 1, new, head width / 2]
        rotate = partial(_rotate, angles.cos(), angles.sin())
        x = self._tokens[ids].float()
        return self._final_norm(self._transform(cache, x, visible, predict, rotate))


def _rotate(cos: Tensor, sin: Tensor, heads: Tensor) -> None:
    """In place. Each number of a head's first half makes a plane with that of its second."""
    first, second = heads.chunk(2, -1)  # [trees, heads, new, head width / 2]
    heads.copy_(torch.cat([first * cos - second * sin, second * cos + first * sin], -1))
