"""The three tasks of §2, translation both ways and autoencoding, in batches of so many tokens."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bench.systems.paravmf.vocabulary import END, Vocabulary

Ints = NDArray[np.int64]
Batch = tuple[list[list[int]], list[list[int]]]  # Sources; and targets, with their start and end.

_SHUFFLED_SHARE, _DROP_RATE = 0.8, 0.1


class Text(NamedTuple):
    """One language's sentences, end to end."""

    ids: NDArray[np.int32]
    ends: Ints

    def sentence(self, index: int) -> list[int]:
        return list(self.ids[self.ends[index - 1] if index else 0 : self.ends[index]].tolist())


def examples(pairs: Ints, source: int, target: int) -> Ints:
    """[pairs, 3]: a pair's number, the side that is read, and the side that is written."""
    return np.stack([pairs, np.full_like(pairs, source), np.full_like(pairs, target)], 1)


def training_mix(pairs: Ints, autoencoded: Sequence[int], share: float, seed: int) -> Ints:
    """`share` is of the translation examples, which count each pair twice. The sample is fixed."""
    rng, size = np.random.default_rng(seed), min(round(2 * share * len(pairs)), len(pairs))
    copies = [examples(rng.choice(pairs, size, replace=False), side, side) for side in autoencoded]
    return np.concatenate([examples(pairs, 0, 1), examples(pairs, 1, 0), *copies])


def add_noise(ids: list[int], rng: np.random.Generator) -> list[int]:
    """Swap some neighbours, or else drop some words but not all."""
    if rng.random() < _SHUFFLED_SHARE:
        return [ids[i] for i in np.argsort(np.arange(len(ids)) + rng.uniform(0, 2, len(ids)))]
    return [each for each in ids if rng.random() >= _DROP_RATE] or [ids[rng.integers(len(ids))]]


class Batches:
    """Any batch depends on its number alone, so resuming and several processes are exact."""

    def __init__(
        self,
        texts: Sequence[Text],
        rows: Ints,
        vocabulary: Vocabulary,
        *,
        tokens: int,
        source_tag: bool,
        denoise: bool,
        seed: int,
    ) -> None:
        self._texts, self._rows, self._seed = texts, rows, seed
        self._starts = list(map(vocabulary.start, vocabulary.langs))
        self._source_tag, self._denoise = source_tag, denoise
        lengths = np.stack([np.diff(text.ends, prepend=0) for text in texts])  # [sides, pairs]
        self._lengths = lengths[rows[:, 1], rows[:, 0]] + 1, lengths[rows[:, 2], rows[:, 0]] + 1
        self._bounds, longest = [0], 0
        for position, length in enumerate(np.sort(np.maximum(*self._lengths)).tolist()):
            if (position - self._bounds[-1] + 1) * length > tokens and longest:
                self._bounds.append(position)
            longest = length
        self._bounds.append(len(rows))
        self._epoch = lru_cache(maxsize=1)(self._shuffle)

    def __len__(self) -> int:
        """In one epoch."""
        return len(self._bounds) - 1

    def __getitem__(self, number: int) -> Batch:
        order, batches = self._epoch(number // len(self))
        batch = batches[number % len(self)]
        sources, targets = [], []
        for pair, read, written in self._rows[
            order[self._bounds[batch] : self._bounds[batch + 1]]
        ].tolist():
            source, start = self._texts[read].sentence(pair), self._starts[written]
            if self._denoise and read == written:  # The same noise in every epoch.
                source = add_noise(source, np.random.default_rng([self._seed, pair, read]))
            sources.append([start, *source] if self._source_tag else source)
            targets.append([start, *self._texts[written].sentence(pair), END])
        return sources, targets

    def _shuffle(self, epoch: int) -> tuple[Ints, Ints]:
        """Examples by length, with ties in a new order; and a new order for the batches."""
        rng = np.random.default_rng([self._seed, epoch])
        keys = rng.random(len(self._rows)), np.maximum(*self._lengths)
        return np.lexsort(keys), rng.permutation(len(self))
