"""The lower layers of a BERT-like model, shared by BERTScore and the parser."""

import unicodedata
from collections.abc import Iterator, Sequence

import torch
from torch import Tensor, nn

from bench.core.errors import BenchError
from bench.core.hardware import Hardware
from bench.models.batched import BatchedModel, load_tokenizer
from bench.models.files import ModelFiles, loaded_once
from bench.models.packed import has_bert_layers, packed_states


class Encoder:
    def __init__(self, name: str, layers: int, hardware: Hardware) -> None:
        from transformers import AutoModel

        files = ModelFiles(name)
        depth, self.tokenizer = files.config.get("num_hidden_layers", 0), load_tokenizer(name)
        if self.tokenizer.cls_token_id is None or self.tokenizer.sep_token_id is None:
            raise BenchError(f"'{name}' is not a BERT-like encoder.")
        if layers > depth:
            raise BenchError(f"'{name}' has {depth} layers, so it has no layer {layers}.")
        options = {"unused": ("pooler.",), "num_hidden_layers": layers}
        self._model = BatchedModel(files, AutoModel, hardware, **options)
        if self._model.config.is_encoder_decoder:
            raise BenchError(f"'{name}' is not a BERT-like encoder.")
        self.room = self._model.window - 2  # Between the two special tokens.

    def pieces(self, texts: Sequence[str]) -> list[list[int]]:
        """Token ids without the special tokens, as bert-score got them on transformers 4."""
        texts = [text.strip() for text in texts]
        if self._model.config.model_type == "roberta":
            texts = [text and f" {text}" for text in texts]  # Or the first word is another token.
        elif self._model.config.model_type in ("bert", "distilbert"):
            texts = [unicodedata.normalize("NFC", text) for text in texts]
        if not texts:
            return []
        return list(self.tokenizer(texts, add_special_tokens=False, verbose=False)["input_ids"])

    def enclose(self, pieces: list[int]) -> list[int]:
        return [self.tokenizer.cls_token_id, *pieces[: self.room], self.tokenizer.sep_token_id]

    def states(
        self, label: str, sequences: Sequence[list[int]], layers: Sequence[int] = (-1,)
    ) -> Iterator[tuple[int, Tensor]]:
        """Each sequence's position and its [tokens, layers * width] states, in any order."""
        read = self._read_packed if has_bert_layers(self._model.config) else self._read_padded
        return read(label, sequences, layers)

    def _read_packed(
        self, label: str, sequences: Sequence[list[int]], layers: Sequence[int]
    ) -> Iterator[tuple[int, Tensor]]:
        def read(model: nn.Module, batch: list[int]) -> Tensor:
            states = packed_states(model, [sequences[index] for index in batch])
            return torch.cat([states[layer] for layer in layers], -1).cpu()

        lengths = list(map(len, sequences))
        for batch, states in self._model.in_batches(label, lengths, read):
            yield from zip(batch, states.split([lengths[index] for index in batch]), strict=True)

    def _read_padded(
        self, label: str, sequences: Sequence[list[int]], layers: Sequence[int]
    ) -> Iterator[tuple[int, Tensor]]:
        inputs = {"input_ids": sequences}
        for batch, output in self._model.run(label, inputs, output_hidden_states=True):
            states = torch.cat([output.hidden_states[layer] for layer in layers], -1).float().cpu()
            for index, row in zip(batch, states, strict=True):
                yield index, row[: len(sequences[index])]


load_encoder = loaded_once(Encoder)
