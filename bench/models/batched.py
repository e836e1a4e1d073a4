"""Feeding an encoder or a classifier batches that are sorted by length."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import Any

import torch
from torch import Tensor, nn

from bench.core.hardware import Hardware
from bench.core.progress import progress
from bench.models.files import ModelFiles, loaded_once
from bench.models.linear import Gelu, Linear

_BATCH_TOKENS = 1024
# A layer that widens, and the activation that alone reads it: in BERT's kin, and in our DeBERTa.
_ACTIVATION_OF = {"dense": "intermediate_act_fn", "widen": "activate"}


@loaded_once
def load_tokenizer(name: str) -> Any:
    return ModelFiles(name).tokenizer()


def encode_pairs(
    tokenizer: Any, pairs: Sequence[tuple[str, str]], most_tokens: int
) -> tuple[dict[str, list[list[int]]], list[bool]]:
    """A model's inputs for each pair, and whether the pair was cut."""
    texts = [list(side) for side in zip(*pairs, strict=True)]
    whole = tokenizer(*texts, verbose=False)["input_ids"]
    inputs = tokenizer(*texts, truncation=True, max_length=most_tokens, return_attention_mask=False)
    return dict(inputs), [len(ids) > most_tokens for ids in whole]


class BatchedModel:
    """Its weights stay mapped from their file until it runs, so generation keeps its memory."""

    def __init__(self, files: ModelFiles, kind: Any, hardware: Hardware, **options: Any) -> None:
        self._model = files.open(kind, "this metric", dtype=torch.float32, **options)
        self.config, self.hardware = self._model.config, hardware

    @property
    def window(self) -> int:
        """The most tokens that it reads. RoBERTa's positions start after its padding id."""
        is_roberta = self.config.model_type.endswith(("roberta", "camembert"))
        offset = self.config.pad_token_id + 1 if is_roberta else 0
        return int(self.config.max_position_embeddings - offset)

    def run(
        self, label: str, inputs: Mapping[str, Sequence[list[int]]], **options: Any
    ) -> Iterator[tuple[list[int], Any]]:
        """For each batch, the positions of its sequences in `inputs`, and the model's output."""
        device, lengths = self.hardware.device, [len(ids) for ids in inputs["input_ids"]]
        padding = {"input_ids": self.config.pad_token_id or 0}
        columns = {**inputs, "attention_mask": [[1] * length for length in lengths]}

        def read(model: nn.Module, batch: list[int]) -> Any:
            tensors = {
                key: padded([column[index] for index in batch], padding.get(key, 0), device)
                for key, column in columns.items()
            }
            return model(**tensors, **options)

        return self.in_batches(label, lengths, read)

    def in_batches(
        self, label: str, lengths: list[int], read: Callable[[nn.Module, list[int]], Any]
    ) -> Iterator[tuple[list[int], Any]]:
        """For each batch, its positions in `lengths`, and what `read` gets from the model."""
        batches = list(_batches(lengths))
        with progress(label, len(batches), transient=True) as advance:
            for batch in batches:
                yield from within_memory(torch.no_grad()(partial(read, self._placed)), batch)
                advance()

    @cached_property
    def _placed(self) -> nn.Module:
        model: nn.Module = self._model.to(self.hardware.device)
        pack_linears(model, self.hardware)
        return model


def padded(rows: Sequence[list[int]], value: int, device: torch.device) -> Tensor:
    """[rows, the most tokens]"""
    width = max(map(len, rows))
    return torch.tensor([row + [value] * (width - len(row)) for row in rows], device=device)


def within_memory(
    read: Callable[[list[int]], Any], batch: list[int]
) -> Iterator[tuple[list[int], Any]]:
    """The batch with its result; or, if the GPU has no memory for it, each half with its own."""
    try:
        result = read(batch)
    except torch.OutOfMemoryError:
        if len(batch) == 1:
            raise
    else:
        yield batch, result
        return
    yield from within_memory(read, batch[: len(batch) // 2])
    yield from within_memory(read, batch[len(batch) // 2 :])


def pack_linears(model: nn.Module, hardware: Hardware) -> None:
    """For inference alone."""
    for parent in list(model.modules()):
        for name, child in list(parent.named_children()):
            if type(child) is nn.Linear:
                setattr(parent, name, _PackedLinear(child, hardware, _take_gelu(parent, name)))


def _take_gelu(parent: nn.Module, layer: str) -> Gelu | None:
    """Remove the exact GELU that follows this layer, if any, for the product to apply it."""
    from transformers.activations import GELUActivation

    activation = _ACTIVATION_OF.get(layer, "")
    if not isinstance(getattr(parent, activation, None), GELUActivation):
        return None
    setattr(parent, activation, nn.Identity())
    return "none"


class _PackedLinear(nn.Module):
    def __init__(self, layer: nn.Linear, hardware: Hardware, gelu: Gelu | None) -> None:
        super().__init__()
        self.weight, self.bias = layer.weight, layer.bias  # Some models look at these.
        bias = None if layer.bias is None else layer.bias.detach()
        self._product = Linear(layer.weight.detach(), bias, hardware, gelu)
        self._feeds_a_product = bool(gelu)

    def forward(self, x: Tensor) -> Tensor:
        y = self._product(x)
        return y if self._feeds_a_product else y.float()


def equal_length_batches(lengths: Sequence[int], most_tokens: int) -> Iterator[list[int]]:
    """Without padding, a sequence's result does not depend on its neighbours."""
    by_length = defaultdict(list)
    for index, length in enumerate(lengths):
        by_length[length].append(index)
    for length, indices in by_length.items():
        size = max(1, most_tokens // length)
        yield from (indices[start : start + size] for start in range(0, len(indices), size))


def _batches(lengths: list[int]) -> Iterator[list[int]]:
    """Longest first, so that a lack of memory shows at once."""
    batch: list[int] = []
    for index in sorted(range(len(lengths)), key=lambda index: -lengths[index]):
        if batch and (len(batch) + 1) * lengths[batch[0]] > _BATCH_TOKENS:
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch
