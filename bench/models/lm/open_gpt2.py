"""The authors' OpenGPT2 pair. Despite its name, it has Grover's layout (Zellers et al., 2019)."""

from collections.abc import Mapping
from typing import Any

from torch import Tensor

from bench.core.hardware import Hardware
from bench.models.lm.cache import TreeCache
from bench.models.lm.head import OutputHead
from bench.models.lm.layers import Weights, with_both_ends
from bench.models.lm.model import Heads, TreeModel
from bench.models.lm.vocabulary import Vocabulary


class OpenGpt2Block:
    def __init__(self, weights: Weights, layer: int, head_width: int) -> None:
        attention, mlp = f"h.{layer}.attn", f"h.{layer}.mlp"
        self.scale = head_width**-0.5
        names = (f"{attention}.c_attn_{part}" for part in "qkv")
        self._project = weights.linear(*names, input_major=True)
        self._merge = weights.linear(f"{attention}.c_proj", input_major=True)
        self._mlp_norm, self._final_norm = weights.norm(f"{mlp}.ln_0"), weights.norm(f"{mlp}.ln_1")
        self._widen = weights.linear(f"{mlp}.linear_intermediate", gelu="none")
        self._narrow = weights.linear(f"{mlp}.linear_output")

    def before_attention(self, x: Tensor) -> Tensor:
        return self._project(x)

    def after_attention(self, x: Tensor, attended: Tensor) -> Tensor:
        x = x + self._merge(attended)
        return self._final_norm(x + self._narrow(self._widen(self._mlp_norm(x))))


class OpenGpt2(TreeModel):
    def __init__(
        self,
        config: dict[str, Any],
        tensors: Mapping[str, Tensor],
        vocabulary: Vocabulary,
        hardware: Hardware,
    ) -> None:
        tensors = with_both_ends(tensors, "transformer.", "wte.weight", is_tied=True)
        weights = Weights(tensors, 1e-5, hardware)
        width, heads = config["hidden_size"], config["num_attention_heads"]
        layers = range(config["num_hidden_layers"])
        blocks = [OpenGpt2Block(weights, layer, width // heads) for layer in layers]
        super().__init__(blocks, Heads.dividing(width, heads), hardware)
        # Its ids are GPT-2's plus one. Its padding, id 0, goes last, among the ids with no text.
        self._tokens = weights.table("wte.weight").roll(-1, 0)
        self._positions, self._first_norm = weights.table("wpe.weight"), weights.norm("ln_embed")
        self.max_tokens = len(self._positions)
        banned = vocabulary.banned_among(len(self._tokens))
        self.head = OutputHead(self._tokens, None, banned, hardware)

    def _advance(self, cache: TreeCache, ids: Tensor, visible: Tensor, predict: int) -> Tensor:
        ancestors = visible.sum(-1) - 1  # [trees, new]
        x = self._first_norm(self._tokens[ids] + self._positions[ancestors])
        return self._transform(cache, x, visible, predict)
