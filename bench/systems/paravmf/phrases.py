"""The runs of two and three words that a model's training text holds."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from bench.core.errors import BenchError
from bench.core.storage import atomic_path
from bench.systems.paravmf.folders import PHRASES
from bench.systems.paravmf.vocabulary import END

Keys = NDArray[np.int64]

_BITS = 21  # For each word of a key.
_MOST_TRIGRAMS = 700_000  # The commonest, for each language.


@dataclass(frozen=True)
class Phrases:
    trigrams: Keys  # Sorted. The end token stands on both sides of a sentence.

    @classmethod
    def of(cls, ids: NDArray[np.int32], ends: Keys) -> "Phrases":
        """From sentences laid end to end."""
        text = np.insert(ids.astype(np.int64), np.append(0, ends), END)
        keys, counts = np.unique(_keys(text, 3)[text[1:-1] != END], return_counts=True)
        return cls(np.sort(keys[np.argsort(-counts, kind="stable")[:_MOST_TRIGRAMS]]))

    @classmethod
    def load(cls, path: Path, lang: str) -> "Phrases":
        try:
            return cls(load_file(path)[lang])
        except (KeyError, SafetensorError) as error:
            raise BenchError(f"{path} is damaged.") from error

    def unseen(self, ids: list[int], source: list[int], n: int) -> int:
        """How many runs of `n` words in `ids` neither the text nor `source` has."""
        ours, theirs = (_keys(np.array([END, *each, END]), n) for each in (ids, source))
        seen, new = self.trigrams if n == 3 else self._bigrams, np.setdiff1d(ours, theirs)
        return int((seen[np.searchsorted(seen, new) % len(seen)] != new).sum())

    @cached_property
    def _bigrams(self) -> Keys:
        return np.union1d(self.trigrams >> _BITS, self.trigrams % (1 << 2 * _BITS))


def save_phrases(folder: Path, phrases: dict[str, Phrases]) -> None:
    with atomic_path(folder / PHRASES) as temporary:
        save_file({lang: each.trigrams for lang, each in phrases.items()}, temporary)


def _keys(ids: Keys, n: int) -> Keys:
    keys: Keys = np.lib.stride_tricks.sliding_window_view(ids, n) @ (
        1 << _BITS * np.arange(n)[::-1]
    )
    return keys
