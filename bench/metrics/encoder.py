"""The lower layers of a BERT-like model, shared by BERTScore and the parser."""

import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache

import torch
from torch import Tensor

from bench.errors import BenchError
from bench.hardware import Hardware
from bench.metrics import pretrained


class Encoder:
    def __init__(self, name: str, layers: int, hardware: Hardware) -> None:
        from transformers import AutoModel

        depth = pretrained.read_config(name).get("num_hidden_layers", 0)
        self.tokenizer = pretrained.load_tokenizer(name)
        if self.tokenizer.cls_token_id is None or self.tokenizer.sep_token_id is None:
            raise BenchError(f"'{name}' is not a BERT-like encoder.")
        if layers > depth:
            raise BenchError(f"'{name}' has {depth} layers, so it has no layer {layers}.")
        model = pretrained.load_model(AutoModel, name, ("pooler.",), num_hidden_layers=layers)
        if model.config.is_encoder_decoder:
            raise BenchError(f"'{name}' is not a BERT-like encoder.")
        self._model = pretrained.BatchedModel(model, hardware)
        self.room = pretrained.window(model.config) - 2  # Between the two special tokens.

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
        inputs = {"input_ids": sequences}
        for batch, output in self._model.run(label, inputs, output_hidden_states=True):
            states = torch.cat([output.hidden_states[layer] for layer in layers], -1).float().cpu()
            for index, row in zip(batch, states, strict=True):
                yield index, row[: len(sequences[index])]


@cache
def load_encoder(name: str, layers: int, hardware: Hardware) -> Encoder:
    return Encoder(name, layers, hardware)
