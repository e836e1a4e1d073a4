"""Loading the pretrained models that metrics use, and feeding them batches sorted by length."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from bench.hardware import Hardware, choose_hardware, limit_threads
from bench.hub import find_file, require_file
from bench.hub_models import loading, open_model
from bench.linear import Linear
from bench.progress import progress
from bench.storage import hash_file, read_json

_BATCH_TOKENS = 1024
_WEIGHT_FILES = ("model.safetensors", "pytorch_model.bin")


def exact_hardware(device: str) -> Hardware:
    """Always float32: bfloat16 would move scores in their first decimal."""
    limit_threads()
    return choose_hardware(device, "float32")


def read_config(name: str) -> dict[str, Any]:
    return read_json(require_file(name, "config.json"))


def weights_file(name: str) -> Path:
    return require_file(name, *_WEIGHT_FILES)


@cache
def weights_hash(name: str) -> str:
    return hash_file(weights_file(name))[:12]


def load_tokenizer(name: str) -> Any:
    from transformers import AutoTokenizer

    # Without any of these files, `transformers` would build an empty tokenizer.
    path = require_file(name, "tokenizer.json", "vocab.txt", "vocab.json")
    find_file(name, "tokenizer_config.json")
    if path.name == "vocab.json":
        require_file(name, "merges.txt")
    with loading(name):
        return AutoTokenizer.from_pretrained(path.parent, trust_remote_code=False)


def load_model(kind: Any, name: str, unused: tuple[str, ...] = (), **config: Any) -> Any:
    """Weights stay mapped from their file until first use, so generation keeps its memory."""
    read_config(name)
    folder = weights_file(name).parent
    return open_model(kind, name, folder, "this metric", unused, dtype=torch.float32, **config)


def encode_pairs(
    tokenizer: Any, pairs: Sequence[tuple[str, str]], most_tokens: int
) -> tuple[dict[str, list[list[int]]], list[bool]]:
    """A model's inputs for each pair, and whether the pair was cut."""
    texts = [list(side) for side in zip(*pairs, strict=True)]
    whole = tokenizer(*texts, verbose=False)["input_ids"]
    inputs = tokenizer(*texts, truncation=True, max_length=most_tokens, return_attention_mask=False)
    return dict(inputs), [len(ids) > most_tokens for ids in whole]


def window(config: Any) -> int:
    """The most tokens that a model reads. RoBERTa's positions start after its padding id."""
    offset = config.pad_token_id + 1 if config.model_type.endswith(("roberta", "camembert")) else 0
    return int(config.max_position_embeddings - offset)


class BatchedModel:
    """A `transformers` model, moved to its device and packed when first run."""

    def __init__(self, model: Any, hardware: Hardware) -> None:
        self.config, self.hardware = model.config, hardware
        self._model, self._placed = model, False

    def run(
        self, label: str, inputs: Mapping[str, Sequence[list[int]]], **options: Any
    ) -> Iterator[tuple[list[int], Any]]:
        """For each batch, the positions of its sequences in `inputs`, and the model's output."""
        self._place()
        lengths = [len(ids) for ids in inputs["input_ids"]]
        batches = list(_batches(lengths))
        padding = {"input_ids": self.config.pad_token_id or 0}
        columns = {**inputs, "attention_mask": [[1] * length for length in lengths]}
        with progress(label, len(batches), transient=True) as advance:
            for batch in batches:
                tensors = {
                    key: self._pad([column[index] for index in batch], padding.get(key, 0))
                    for key, column in columns.items()
                }
                with torch.no_grad():
                    output = self._model(**tensors, **options)
                yield batch, output
                advance()

    def _pad(self, rows: list[list[int]], value: int) -> Tensor:
        width = max(map(len, rows))
        padded = [row + [value] * (width - len(row)) for row in rows]
        return torch.tensor(padded, device=self.hardware.device)  # [batch, tokens]

    def _place(self) -> None:
        if self._placed:
            return
        self._model.to(self.hardware.device)
        for parent in list(self._model.modules()):
            for name, child in parent.named_children():
                if type(child) is nn.Linear:
                    setattr(parent, name, _PackedLinear(child, self.hardware))
        self._placed = True


class _PackedLinear(nn.Module):
    def __init__(self, layer: nn.Linear, hardware: Hardware) -> None:
        super().__init__()
        self.weight, self.bias = layer.weight, layer.bias  # Some models look at these.
        bias = None if layer.bias is None else layer.bias.detach()
        self._product = Linear(layer.weight.detach(), bias, hardware)

    def forward(self, x: Tensor) -> Tensor:
        return self._product(x)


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
