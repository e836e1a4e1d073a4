"""Any causal model of `transformers`. It shares no prefix: each tip is a row of a batch."""

import inspect
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from bench.core.errors import BenchError
from bench.core.hardware import Hardware
from bench.models.files import ModelFiles
from bench.models.lm.head import OutputHead
from bench.models.lm.model import LanguageModel
from bench.models.lm.vocabulary import Vocabulary

_MOST_DIVERGENCE = {"float32": 1e-5, "bfloat16": 0.02}  # In nats, from the model's own output.


def cache_argument(model: Any) -> str:
    """Its name depends on the version of `transformers`."""
    return "cache" if "cache" in inspect.signature(model.forward).parameters else "past_key_values"


@dataclass
class RowCache:
    """The trees' trunks as ids, and the model's own cache of the last call."""

    trunks: Tensor  # [trees, tokens], with -1 for padding.
    past: Any = None
    real: Tensor | None = None  # [trees · tips, tokens]

    @property
    def size(self) -> int:
        return self.trunks.shape[1]

    def rewind(self, size: int) -> None:
        self.trunks, self.past = self.trunks[:, :size], None


class GeneralModel(LanguageModel):
    def __init__(self, files: ModelFiles, vocabulary: Vocabulary, hardware: Hardware) -> None:
        from transformers import AutoModelForCausalLM

        model = files.open(AutoModelForCausalLM, "generation", dtype=hardware.dtype)
        self._model, config = model.to(hardware.device).requires_grad_(False), model.config
        values = 2 * config.num_hidden_layers * config.hidden_size
        super().__init__(values * hardware.dtype.itemsize, hardware)
        self.max_tokens = getattr(config, "max_position_embeddings", None) or 2048
        arguments = inspect.signature(model.forward).parameters
        self._takes_positions = "position_ids" in arguments
        self._cache_name = cache_argument(model)
        self._root = RowCache(torch.zeros(1, 0, dtype=torch.long, device=self.device))

        probe = vocabulary.encode(" The two of them went home")[:6]
        own = model(torch.tensor([probe], device=self.device)).logits[0, -2:].float()
        # Experts are mixed before the output layer, so the model hands over that layer's input.
        output, identity = model.get_output_embeddings(), nn.Identity()
        identity.weight = output.weight  # Some models look at its type.
        model.set_output_embeddings(identity)
        banned = vocabulary.banned_among(len(output.weight))
        self.head = OutputHead(output.weight, output.bias, banned, hardware)
        try:
            is_faithful = self._divergence(probe, own) < _MOST_DIVERGENCE[hardware.precision]
        except (AttributeError, TypeError):
            is_faithful = False
        if not is_faithful:
            raise BenchError(
                f"'{files.name}' cannot be used: it must be causal, take padded batches and a "
                "key/value cache, and end in a linear layer."
            )

    def new_cache(
        self, trees: int, tokens: int, predictions: int, prefix: RowCache | None = None
    ) -> RowCache:
        return RowCache((prefix or self._root).trunks.expand(trees, -1))

    def read(self, cache: RowCache, rows: Sequence[Sequence[int]], predict: int) -> Tensor:
        cache.trunks = torch.cat([cache.trunks, self._padded(rows)], 1)
        return self._read_trunks(cache)[:, -predict:].clone()

    def branch(self, cache: RowCache, ids: Tensor, parents: Tensor) -> Tensor:
        if cache.past is None:
            self._read_trunks(cache)
        assert cache.real is not None
        trees, new = ids.shape
        first_rows = torch.arange(0, len(cache.real), len(cache.real) // trees, device=self.device)
        rows = (first_rows[:, None] + parents).flatten()
        cache.past.reorder_cache(rows)
        cache.real = nn.functional.pad(cache.real[rows], (0, 1), value=True)
        return self._run(cache, ids.reshape(-1, 1), cache.real).view(trees, new, -1)

    def _read_trunks(self, cache: RowCache) -> Tensor:
        cache.past, cache.real = None, cache.trunks >= 0
        return self._run(cache, cache.trunks.clamp(min=0), cache.real)

    def _run(self, cache: RowCache, ids: Tensor, real: Tensor) -> Tensor:
        positions = (real.cumsum(1) - 1).clamp(min=0)[:, -ids.shape[1] :]
        output = self._model(
            ids,
            attention_mask=real.long(),
            use_cache=True,
            **{self._cache_name: cache.past},
            **({"position_ids": positions} if self._takes_positions else {}),
        )
        cache.past = getattr(output, self._cache_name)
        states: Tensor = output.logits.float()  # [rows, new, width]
        return states

    def _divergence(self, probe: list[int], own: Tensor) -> float:
        """From the model's `own` last two logits, of those that padding and the cache give here."""
        cache = self.new_cache(2, 0, 0)
        before = self.read(cache, [probe[:-1], probe * 2], 1)
        last = torch.full((2, 1), probe[-1], device=self.device)
        after = self.branch(cache, last, torch.zeros_like(last[0]))
        ours = self.head.sampling_logits(torch.cat([before[0], after[0]]))  # [2, vocabulary]
        allowed = ours[0].isfinite()
        ours, own = (logits[:, allowed].double().log_softmax(-1) for logits in (ours, own))
        return float((own.exp() * (own - ours)).sum(-1).max())
