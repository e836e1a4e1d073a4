"""PARAvMF, in the paper's order: the model, its start tokens, its head, the loss, and decoding.

One transformer learns to translate both ways, and to copy a few sentences. A start token names the
language to write. Asked for the source's own language, the model paraphrases.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, embedding, linear, normalize

from bench.core.hardware import Hardware
from bench.core.validation import Count, Share, Whole, between
from bench.models.beam_search import Decoder, Hypothesis, search
from bench.models.linear import Linear
from bench.models.transformer import Cache, EncoderDecoder, Sizes
from bench.systems.paravmf.dial import CopyCost
from bench.systems.paravmf.folders import HeadName
from bench.systems.paravmf.vocabulary import END, FIRST_WORD, PAD

_LAMBDA_1, _LAMBDA_2 = 0.02, 0.1


@dataclass(frozen=True, kw_only=True)
class Architecture(Sizes):
    head: HeadName
    vector_size: int  # m, for the vMF head.
    vmf_loss: Literal["released", "regularised"]
    label_smoothing: Annotated[float, between(0, 0.9)]  # For the softmax head,
    tie_embeddings: bool  # and so is this.
    frozen_inputs: bool = False  # Both sides read the word vectors, as the paper's text has it.
    decoder_layers: Count | None = None  # If not as many as `layers`.
    blur: Share = 0  # How far the encoder reads a word as its translations, from 0 to 1,
    sharp_words: Whole = 0  # but for so many of the commonest, which are mostly grammar.
    softmax_sample: Whole = 0  # Training estimates the softmax from so many words; 0 takes all.


class Transformer(EncoderDecoder):
    def __init__(self, sizes: Architecture) -> None:
        super().__init__()
        self.sizes = sizes
        self.source_embeddings = (
            None if sizes.frozen_inputs else nn.Embedding(sizes.vocabulary, sizes.width)
        )
        self.blurred = BlurredWords(sizes) if sizes.blur else None
        self.add_layers(sizes, sizes.decoder_layers)
        self.head: Head = (
            VmfHead(sizes.vocabulary, sizes.width, sizes.vector_size, sizes.vmf_loss)
            if sizes.head == "vmf"
            else SoftmaxHead(sizes, self.source_embeddings if sizes.tie_embeddings else None)
        )
        for parameter in self.parameters():
            if parameter.dim() > 1:
                nn.init.xavier_uniform_(parameter)

    def forward(self, source: Tensor, target: Tensor) -> Tensor:
        """The summed loss. `target` is [batch, tokens], from its start token to its end token."""
        states, wanted = self.decode(target[:, :-1], self.encode(source)), target[:, 1:]
        return self.head.loss(states[wanted != PAD], wanted[wanted != PAD])

    def encode(self, source: Tensor) -> Cache:
        if self.blurred:
            embedded = self.blurred(source, self.head.table)
        else:
            embedded = (self.source_embeddings or self.head.embed)(source)
        is_real = source != PAD
        return self.remember(self.run_encoder(embedded, is_real), is_real)

    def decode(self, tokens: Tensor, cache: Cache) -> Tensor:
        """[batch, tokens] to the [batch, tokens, width] states that predict the next ones."""
        return self.run_decoder(self.head.embed(tokens), cache)


class BlurredWords(nn.Module):
    """Ours: the encoder reads a word as its translations, which its synonyms share.

    A small model that is shown the word itself learns to copy it.
    """

    table: Tensor  # [vocabulary, m]

    def __init__(self, sizes: Architecture) -> None:
        super().__init__()
        self.register_buffer("table", torch.zeros(sizes.vocabulary, sizes.vector_size))
        self.project = nn.Linear(sizes.vector_size, sizes.width, bias=False)
        self._blur, self._first_blurred = sizes.blur, FIRST_WORD + sizes.sharp_words

    def forward(self, ids: Tensor, own: Tensor) -> Tensor:
        """[...] to [..., width]. `own` is the table of the words' own vectors."""
        blur = self._blur * (ids >= self._first_blurred)[..., None]
        mixed = embedding(ids, own).lerp(embedding(ids, self.table), blur)
        projected: Tensor = self.project(normalize(mixed, dim=-1))
        return projected


def as_source(ids: Sequence[int], start: int, source_tag: bool) -> list[int]:
    """`start` names the language to write. The encoder gets it too, but in the paper's ablation."""
    return [start, *ids] if source_tag else list(ids)


def as_target(ids: Sequence[int], start: int) -> list[int]:
    return [start, *ids, END]


class Head(nn.Module, ABC):
    """The two ends of the decoder: how it reads a word, and how it predicts one."""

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


def vmf_loss(predicted: Tensor, targets: Tensor, form: str) -> Tensor:
    """Between ê and a unit vector: [tokens, m] twice, to [tokens].

    A value near −428 is normal at m = 300.
    """
    kappa: Tensor = torch.linalg.vector_norm(predicted.float(), dim=-1)
    dot = (predicted.float() * targets).sum(-1)  # κ cos
    surprise = -log_normaliser(kappa, predicted.shape[-1])
    if form == "released":  # What the PARAvMF authors' code minimises.
        return surprise + kappa.log1p() * (0.2 - dot / kappa.clamp(min=1e-12))
    return surprise - _LAMBDA_2 * dot + _LAMBDA_1 * kappa  # Kumar and Tsvetkov (2019).


def log_normaliser(kappa: Tensor, m: int) -> Tensor:
    """log C_m(κ) = ν log κ − (m/2) log 2π − log I_ν(κ), with ν = m/2 − 1.

    Debye's expansion of the Bessel function I stays finite and differentiable at κ = 0, where I
    itself underflows. Its error is under 1e-8 at m = 300, and under 5e-5 at m = 16.
    """
    nu = m / 2 - 1
    r = (nu**2 + kappa.double() ** 2).sqrt()
    t = nu / r
    first = (3 * t - 5 * t**3) / (24 * nu)
    second = (81 * t**2 - 462 * t**4 + 385 * t**6) / (1152 * nu**2)
    leading = nu * (nu + r).log() - r + (2 * math.pi * r).log() / 2
    return leading - m / 2 * math.log(2 * math.pi) - (first + second).log1p()


class SoftmaxHead(Head):
    """ParaCE's. With `tied`, the encoder's embeddings serve for input and output too."""

    def __init__(self, sizes: Architecture, tied: nn.Embedding | None) -> None:
        super().__init__()
        vocabulary, width = sizes.vocabulary, sizes.width
        self.inputs = None if sizes.frozen_inputs else tied or nn.Embedding(vocabulary, width)
        if sizes.frozen_inputs:
            self._add_table(vocabulary, width, sizes.vector_size)
        self.outputs = nn.Linear(width, vocabulary)
        self._smoothing, self._sample = sizes.label_smoothing, sizes.softmax_sample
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
        if self.training and self._sample:
            logits, targets = self._sampled_logits(states, targets)
        else:
            logits = self.logits(states)
        return cross_entropy(logits, targets, reduction="sum") + self._smoothing * lead

    def _sampled_logits(self, states: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        """Of the batch's words and a sample of the rest (Jean et al., 2015), with new targets.

        Each word of the sample stands for several, so the softmax's sum is unbiased.
        """
        present, places = targets.unique(return_inverse=True)
        order = torch.randperm(len(self.outputs.bias)).to(targets.device)
        absent = order[~torch.isin(order, present)]
        words = torch.cat([present, absent[: self._sample]])
        bias = self.outputs.bias[words]
        bias[len(present) :] += math.log(max(len(absent) / self._sample, 1))
        return linear(states, embedding(words, self.outputs.weight), bias).float(), places


@torch.no_grad()
def beam_search(
    model: Transformer,
    source: Tensor,
    start: int,
    banned: Tensor,
    beam: int,
    steps: int,
    copy_cost: CopyCost | None = None,
    longest: Tensor | None = None,
) -> list[list[Hypothesis]]:
    """For each row of `source`, up to `beam` outputs, best first.

    `banned` is [vocabulary], or [sources, vocabulary]. `longest` is [sources]: each one's outputs
    end after so many tokens, whatever else is in the batch.
    The paper has a beam of one and no cost: each step writes the word whose vector is nearest.
    """
    cache = model.encode(source).for_decoding(beam, steps)
    banned = banned.expand(len(source), -1).repeat_interleave(beam, 0)
    longest = source.new_full((len(source),), steps) if longest is None else longest
    decoder = _NextWord(model, cache, banned, longest.repeat_interleave(beam), copy_cost)
    starts = torch.full((len(source),), start, device=source.device)
    return search(decoder, starts, END, beam, steps)


@dataclass
class _NextWord(Decoder):
    model: Transformer
    cache: Cache
    banned: Tensor  # [rows, vocabulary]
    longest: Tensor  # [rows]
    copy_cost: CopyCost | None

    def scores(self, tokens: Tensor) -> Tensor:
        states = self.model.decode(tokens[:, -1:], self.cache)[:, 0]  # [rows, width]
        logits = self.model.head.logits(states)
        log_p = logits.masked_fill_(self.banned, -torch.inf).log_softmax(-1)
        log_p[tokens.shape[1] > self.longest, END + 1 :] = -torch.inf
        return log_p - self.copy_cost.after(tokens[:, -1]) if self.copy_cost else log_p

    def reorder(self, parents: Tensor) -> None:
        self.cache.reorder(parents)
        if self.copy_cost:
            self.copy_cost.take_rows(parents)

    def keep(self, rows: Tensor) -> None:
        self.cache.keep(rows)
        self.banned, self.longest = self.banned[rows], self.longest[rows]
        if self.copy_cost:
            self.copy_cost.take_rows(rows)
