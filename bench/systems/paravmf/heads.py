"""The two ends of the decoder: how it reads a word, and how it predicts one."""

from abc import ABC, abstractmethod

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, embedding, linear

from bench.systems.paravmf.vmf import vmf_loss


class Head(nn.Module, ABC):
    @abstractmethod
    def embed(self, ids: Tensor) -> Tensor:
        """[...] to [..., width]"""

    @abstractmethod
    def logits(self, states: Tensor) -> Tensor:
        """[..., width] to [..., vocabulary]"""

    @abstractmethod
    def loss(self, states: Tensor, targets: Tensor) -> Tensor:
        """[tokens, width] and [tokens], to the summed loss."""


class VmfHead(Head):
    """Predicts a word's vector. Training never touches the rest of the vocabulary."""

    table: Tensor  # [vocabulary, m]: frozen unit vectors.

    def __init__(self, vocabulary: int, width: int, m: int, form: str) -> None:
        super().__init__()
        self.register_buffer("table", torch.zeros(vocabulary, m))
        self.project, self._form = nn.Linear(m, width, bias=False), form
        self.predict = nn.Sequential(nn.Linear(width, m), nn.LayerNorm(m, eps=1e-6))

    def embed(self, ids: Tensor) -> Tensor:
        projected: Tensor = self.project(embedding(ids, self.table))
        return projected

    def logits(self, states: Tensor) -> Tensor:
        """κ cos: the nearest word is the greatest, and their softmax is the vMF's over words."""
        with torch.autocast(states.device.type, enabled=False):  # Neighbours differ by little.
            return linear(self.predict(states.float()), self.table)

    def loss(self, states: Tensor, targets: Tensor) -> Tensor:
        return vmf_loss(self.predict(states), embedding(targets, self.table), self._form).sum()


class SoftmaxHead(Head):
    """ParaCE's. With `tied`, the encoder's embeddings serve for input and output too."""

    def __init__(
        self, vocabulary: int, width: int, smoothing: float, tied: nn.Embedding | None
    ) -> None:
        super().__init__()
        self.inputs = tied or nn.Embedding(vocabulary, width)
        self.outputs, self._smoothing = nn.Linear(width, vocabulary), smoothing
        if tied:
            self.outputs.weight = tied.weight

    def embed(self, ids: Tensor) -> Tensor:
        return embedding(ids, self.inputs.weight)

    def logits(self, states: Tensor) -> Tensor:
        return linear(states, self.outputs.weight, self.outputs.bias).float()

    def loss(self, states: Tensor, targets: Tensor) -> Tensor:
        logits = self.logits(states)
        return cross_entropy(logits, targets, reduction="sum", label_smoothing=self._smoothing)
