"""The residual VQ-VAE (Roy and Grangier, 2019): an auto-encoder with a partly discrete bottleneck.

A sentence becomes a few vectors. The decoder gets a mix of each and its nearest code, and a penalty
pushes the mix towards the code. What the code loses, the decoder must word for itself.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, linear, one_hot, pad

from bench.models.lm.nucleus import sample_nucleus
from bench.models.transformer import PAD, Cache, EncoderDecoder, Sizes

START, END, FIRST_UNIT = 1, 2, 3
_COMMITMENT, _DECAY, _SMOOTHING = 0.25, 0.99, 1e-5
_FIRST_MIX = 0.9  # Near a plain auto-encoder, since only that part passes a gradient.
_DEAD = 0.03  # Of a code's even share of the sentences.
_SPARE_UNITS = 10


@dataclass(frozen=True, kw_only=True)
class Architecture(Sizes):
    heads: int  # H: the vectors of a sentence.
    codes: int  # K, for each of them.


class Codebooks(nn.Module):
    """Each code is the moving average of the vectors that chose it, and takes no gradient."""

    def __init__(self, heads: int, codes: int, width: int) -> None:
        super().__init__()
        self.counts = nn.Parameter(torch.zeros(heads, codes), requires_grad=False)
        self.sums = nn.Parameter(torch.zeros(heads, codes, width), requires_grad=False)

    @torch.no_grad()
    def forward(self, vectors: Tensor) -> Tensor:
        """The nearest codes: [batch, heads, width] to the same."""
        with torch.autocast(vectors.device.type, enabled=False):
            e = vectors.float().transpose(0, 1)  # [heads, batch, width]
            if self.training:
                self._restart_dead_codes(e)
            codes = self.sums / (self.counts[..., None] + _SMOOTHING)  # [heads, codes, width]
            chosen = one_hot(torch.cdist(e, codes).argmin(-1), codes.shape[1]).float()
            if self.training:
                self.counts.lerp_(chosen.sum(1), 1 - _DECAY)
                self.sums.lerp_(chosen.mT @ e, 1 - _DECAY)
            return (chosen @ codes).transpose(0, 1)

    def _restart_dead_codes(self, e: Tensor) -> None:
        """From vectors of this batch. That is also how every code starts."""
        batch, codes = e.shape[1], self.counts.shape[1]
        is_dead = self.counts < _DEAD * batch / codes
        self.counts[is_dead] = batch / codes
        self.sums[is_dead] = e[:, torch.randint(batch, [codes])][is_dead] * batch / codes


class ResidualVqVae(EncoderDecoder):
    def __init__(self, sizes: Architecture) -> None:
        super().__init__()
        self.sizes, scale = sizes, sizes.width**-0.5
        self.embed = nn.Embedding(sizes.vocabulary, sizes.width)  # Also the output layer.
        nn.init.normal_(self.embed.weight, std=scale)
        self.slots = nn.Parameter(torch.randn(sizes.heads, sizes.width) * scale)
        self.add_layers(sizes)
        self.codebooks = Codebooks(sizes.heads, sizes.codes, sizes.width)
        self.mix_logits = nn.Parameter(torch.full([sizes.heads], _FIRST_MIX).logit())

    @property
    def mix(self) -> Tensor:
        """α for each head: 1 is a plain auto-encoder, and 0 a VQ-VAE."""
        return self.mix_logits.sigmoid()

    def vectors(self, units: Tensor) -> Tensor:
        """e: [batch, units] to [batch, heads, width], read off as many extra positions."""
        embedded = torch.cat([self.slots.expand(len(units), -1, -1), self.embed(units)], 1)
        is_real = pad(units != PAD, (self.sizes.heads, 0), value=True)
        return self.run_encoder(embedded, is_real)[:, : self.sizes.heads]

    def encode(self, units: Tensor) -> tuple[Cache, Tensor]:
        """What the decoder sees of [batch, units]; and the vectors' distance from their codes."""
        e = self.vectors(units)
        q, alpha = self.codebooks(e), self.mix[:, None]
        everywhere = torch.ones_like(e[..., 0], dtype=torch.bool)
        return self.remember(alpha * e + (1 - alpha) * q, everywhere), (e - q).square().mean()

    def logits(self, states: Tensor) -> Tensor:
        return linear(states, self.embed.weight).float()

    def forward(self, sentences: Tensor, penalty: float) -> Tensor:
        """The loss a unit. `sentences` are [batch, units], with their start and end tokens."""
        wanted = sentences[:, 1:]
        cache, distance = self.encode(wanted)
        states = self.run_decoder(self.embed(sentences[:, :-1]), cache)
        surprise = cross_entropy(self.logits(states[wanted != PAD]), wanted[wanted != PAD])
        return surprise + _COMMITMENT * distance + penalty * self.mix.square().sum()


@torch.no_grad()
def paraphrase(
    model: ResidualVqVae, units: list[int], temperature: float, rng: np.random.Generator
) -> list[int]:
    """One sample. At a temperature of 0 it is the model's best reconstruction."""
    steps, device = len(units) + _SPARE_UNITS, model.slots.device
    cache = model.encode(torch.tensor([[*units, END]], device=device))[0].for_decoding(1, steps)
    written = [START]
    for _ in range(steps):
        last = model.embed(torch.tensor([written[-1:]], device=device))
        logits = model.logits(model.run_decoder(last, cache)[:, 0])
        logits[:, :END] = -torch.inf
        if temperature:
            unit = int(sample_nucleus((logits / temperature).softmax(-1), 1, rng))
        else:
            unit = int(logits.argmax())
        if unit == END:
            break
        written.append(unit)
    return written[1:]
