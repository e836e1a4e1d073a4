"""The novelty dial: a cost for continuing an n-gram of the source (Thompson and Post, 2020)."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import pad

from bench.systems.paravmf.vocabulary import PAD

_LONGEST, _EXPONENT = 4, 4


class CopyCost:
    """A word that would make n words in a row the source's costs α n⁴, with n up to 4.

    Only a word's first unit pays, so that a name is never cut in the middle to save the cost.
    The units in `free` count as words, but pay nothing.
    """

    def __init__(
        self, source: Tensor, starts_word: Tensor, alpha: float, free: Sequence[int] = ()
    ) -> None:
        self._source, self._starts_word = source, starts_word  # [rows, units] and [vocabulary]
        self._alpha, self._free = alpha, list(free)
        # The words that the output has just copied, were it about to copy each unit: [rows, units].
        self._copied = torch.zeros_like(source)

    def after(self, written: Tensor) -> Tensor:
        """Take note of each row's last token. Returns the next one's cost: [rows, vocabulary]."""
        is_first = self._starts_word[self._source] & (self._source != PAD)
        runs = (self._copied + is_first) * (self._source == written[:, None])
        self._copied = pad(runs[:, :-1], (1, 0))
        n = (self._copied + 1).clamp(max=_LONGEST) * is_first
        longest = n.new_zeros(len(n), len(self._starts_word))
        longest.scatter_reduce_(1, self._source, n, "amax")[:, self._free] = 0
        return self._alpha * longest**_EXPONENT

    def take_rows(self, rows: Tensor) -> None:
        self._source, self._copied = self._source[rows], self._copied[rows]
