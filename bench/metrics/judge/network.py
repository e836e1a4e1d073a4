"""The judge's cross-encoder: an NLI model whose three classes give way to three questions."""

import copy
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import torch
from torch import Tensor

from bench.core.errors import BenchError
from bench.core.hardware import Hardware
from bench.core.progress import progress
from bench.metrics.base import Floats
from bench.metrics.judge.pieces import Texts
from bench.models.batched import equal_length_batches, load_tokenizer, pack_linears, within_memory
from bench.models.deberta import Deberta
from bench.models.files import ModelFiles, loaded_once
from bench.models.low_rank import merge_adapter

#: Its logits: that a pair means the same, how close a pair is, and that a single text is fluent.
SAME, CLOSE, FLUENT = range(3)
MOST_TOKENS = 512
_BATCH_TOKENS = 1024


def untrained_network(files: ModelFiles) -> Deberta:
    """Both questions about a pair start as "is it entailed?", and the third with no opinion."""
    network = Deberta(files)
    labels = [network.config.id2label[n].lower() for n in range(network.config.num_labels)]
    if len(labels) != 3 or "entailment" not in labels:
        raise BenchError(f"'{files.name}' is not an NLI model with three labels.")
    contrast = torch.tensor([1.0 if label == "entailment" else -0.5 for label in labels])
    questions = torch.stack([contrast / 4, contrast / 8, 0 * contrast])  # NLI is far too sure.
    for tensor in (network.classify.weight, network.classify.bias):
        tensor.copy_(questions @ tensor)
    return network


@lru_cache(maxsize=2**14)  # A text's length is asked for several times before it is read.
def encode(tokenizer: Any, texts: Texts) -> list[int]:
    """The texts are in lower case, so none can hold a mark such as [SEP]."""
    options = {"truncation": True, "max_length": MOST_TOKENS}
    # In lists, or an empty second text would be taken for none.
    return list(tokenizer(*([text] for text in texts), **options)["input_ids"][0])


@loaded_once
def _load_untrained(base: str) -> Deberta:
    return untrained_network(ModelFiles(base))


def is_over_window(base: str, texts: Texts) -> bool:
    return len(encode(load_tokenizer(base), texts)) >= MOST_TOKENS


class Reader:
    """The network with a trained adapter. It reads each input once."""

    def __init__(self, base: str, adapter: dict[str, Tensor], hardware: Hardware) -> None:
        self._base, self._adapter, self._hardware = base, adapter, hardware
        self._logits: dict[Texts, list[float]] = {}

    @cached_property
    def _network(self) -> Deberta:
        """All readers share the tensors that their adapters leave as they are."""
        untrained = _load_untrained(self._base)
        shared = {id(each): each for each in (*untrained.parameters(), *untrained.buffers())}
        network = copy.deepcopy(untrained, shared)
        network.load_state_dict(merge_adapter(network.state_dict(), self._adapter), assign=True)
        pack_linears(network.to(self._hardware.device), self._hardware)
        return network

    def read(self, inputs: Sequence[Texts]) -> Floats:
        """[inputs, 3]"""
        new = [texts for texts in dict.fromkeys(inputs) if texts not in self._logits]
        tokenizer = load_tokenizer(self._base)
        sequences = [encode(tokenizer, texts) for texts in new]
        batches = list(equal_length_batches(list(map(len, sequences)), _BATCH_TOKENS))

        def classify(batch: list[int]) -> Any:
            ids = torch.tensor([sequences[index] for index in batch], device=self._hardware.device)
            return self._network(ids).tolist()

        with torch.no_grad(), progress("judging", len(batches), transient=True) as advance:
            for batch in batches:
                for part, logits in within_memory(classify, batch):
                    self._logits |= zip((new[i] for i in part), logits, strict=True)
                advance()
        return np.array([self._logits[texts] for texts in inputs]).reshape(-1, 3)
