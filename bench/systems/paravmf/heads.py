"""The two ends of the decoder: how it reads a word, and how it predicts one."""

from abc import ABC, abstractmethod

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, embedding, linear

from bench.core.hardware import Hardware
from bench.models.linear import Linear
from bench.systems.paravmf.vmf import vmf_loss


class Head(nn.Module, ABC):
    table: Tensor  # [vocabulary, m]: frozen unit vectors. A softmax head may have none.

    def _add_table(self, vocabulary: int, width: int, m: int) -> None:
        self.register_buffer("table", torch.zeros(vocabulary, m))
        self.project = nn.Linear(m, width, bias=False)

    def embed(self, ids: Tensor) -> Tensor:
        """[...] to [..., width]"""
        projected: Tensor = self.project(embedding(ids, self.table))
        return projected

    @abstractmethod
    def logits(self, states: Tensor) -> Tensor:
        """[..., width] to [..., vocabulary]"""

    @abstractmethod
    def loss(self, states: Tensor, targets: Tensor) -> Tensor:
        """[tokens, width] and [tokens], to the summed loss."""


class VmfHead(Head):
    """Predicts a word's vector. Training never touches the rest of the vocabulary."""

    def __init__(self, vocabulary: int, width: int, m: int, form: str) -> None:
        super().__init__()
        self._add_table(vocabulary, width, m)
        self.predict = nn.Sequential(nn.Linear(width, m), nn.LayerNorm(m, eps=1e-6))
        self._form = form
        self._packed: tuple[tuple[int, int], Linear] | None = None

    def logits(self, states: Tensor) -> Tensor:
        """κ cos: the nearest word is the greatest, and their softmax is the vMF's over words."""
        with torch.autocast(states.device.type, enabled=False):  # Neighbours differ by little.
            return self._table_product()(self.predict(states.float()))

    def _table_product(self) -> Linear:
        """It is most of decoding, so the table is packed, again if it has moved or changed."""
        stamp = (self.table.data_ptr(), self.table._version)
        if self._packed is None or self._packed[0] != stamp:
            self._packed = stamp, Linear(self.table, None, Hardware(self.table.device, "float32"))
        return self._packed[1]

    def loss(self, states: Tensor, targets: Tensor) -> Tensor:
        return vmf_loss(self.predict(states), embedding(targets, self.table), self._form).sum()


class SoftmaxHead(Head):
    """ParaCE's. It reads frozen vectors if their size `m` is given, and else learned embeddings.

    With `tied`, the encoder's embeddings serve for input and output too.
    """

    def __init__(
        self,
        vocabulary: int,
        width: int,
        smoothing: float,
        tied: nn.Embedding | None,
        m: int | None = None,
    ) -> None:
        super().__init__()
        self.inputs = None if m else tied or nn.Embedding(vocabulary, width)
        if m:
            self._add_table(vocabulary, width, m)
        self.outputs, self._smoothing = nn.Linear(width, vocabulary), smoothing
        if tied:
            self.outputs.weight = tied.weight

    def embed(self, ids: Tensor) -> Tensor:
        return embedding(ids, self.inputs.weight) if self.inputs else super().embed(ids)

    def logits(self, states: Tensor) -> Tensor:
        return linear(states, self.outputs.weight, self.outputs.bias).float()

    def loss(self, states: Tensor, targets: Tensor) -> Tensor:
        """Smoothing adds ε (the target's logit − the mean logit), which needs no pass over all."""
        weight, bias = self.outputs.weight, self.outputs.bias
        lead = (states * (embedding(targets, weight) - weight.mean(0))).sum()
        lead = lead + (bias[targets] - bias.mean()).sum()
        return cross_entropy(self.logits(states), targets, reduction="sum") + self._smoothing * lead
