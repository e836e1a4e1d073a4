"""Training windows. Reflective Decoding lives on contexts that echo the source, so some windows
repeat a stretch of themselves, and some set a document's title beside the text it sums up.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bench.models.lm.vocabulary import Vocabulary
from bench.training.corpus import Corpus, Ids

_SENTENCE_END = re.compile(r"[.?!][\"')]?$")
_SHORTEST_REPEAT, _LONGEST_REPEAT = 4, 16


@dataclass(frozen=True)
class WindowMix:
    lengths: Sequence[int]  # One is drawn for each batch.
    batch_tokens: int
    title_share: float
    repeat_share: float


class WindowSampler:
    def __init__(
        self,
        corpora: Sequence[Corpus],
        weights: Sequence[float],
        vocabulary: Vocabulary,
        mix: WindowMix,
    ) -> None:
        self._corpora = corpora
        self._shares = np.array(weights) / sum(weights)
        self._mix = mix
        self._ends_sentence = np.array([bool(_SENTENCE_END.search(t)) for t in vocabulary.texts])

    def batch(self, seed: int, step: int) -> Ids:
        """[windows, length], left to right. It depends on the step alone, so resuming is exact."""
        rng = np.random.default_rng([seed, step])
        length = int(rng.choice(self._mix.lengths))
        count = max(1, self._mix.batch_tokens // length)
        return np.stack([self._window(length, rng) for _ in range(count)])

    def _window(self, length: int, rng: np.random.Generator) -> Ids:
        corpus = self._corpora[rng.choice(len(self._corpora), p=self._shares)]
        kind = rng.random()
        if kind < self._mix.repeat_share:
            return self._with_repeat(corpus.random_window(length, rng), rng)
        if kind < self._mix.repeat_share + self._mix.title_share and corpus.titled:
            return self._with_title(corpus, length, rng)
        return corpus.random_window(length, rng)

    def _with_title(self, corpus: Corpus, length: int, rng: np.random.Generator) -> Ids:
        document = corpus.titled[rng.integers(len(corpus.titled))]
        title, body = corpus.titles[document], corpus.cut(corpus.starts[document], 2 * length)
        ends = self._sentence_ends(body)
        ends = ends[ends + len(title) >= length]
        if len(ends) and rng.random() < 0.5:
            return np.concatenate([body[: ends[0]], title])[-length:]
        return np.concatenate([title, body])[:length]

    def _with_repeat(self, window: Ids, rng: np.random.Generator) -> Ids:
        """Copy a stretch leftwards, where the backward model meets it for the second time."""
        length, ends = len(window), self._sentence_ends(window)
        if len(ends) >= 3 and rng.random() < 0.5:
            sentence = rng.integers(1, len(ends) - 1)
            stretch = window[ends[sentence] : ends[sentence + 1]]
            place = ends[rng.integers(sentence)]
            return np.insert(window, place, stretch)[:length]
        for _ in range(2):
            size = min(int(rng.integers(_SHORTEST_REPEAT, _LONGEST_REPEAT + 1)), length // 2)
            start = rng.integers(size, length - size + 1)
            place = rng.integers(start - size + 1)
            window[place : place + size] = window[start : start + size]
        return window

    def _sentence_ends(self, ids: Ids) -> Ids:
        return np.flatnonzero(self._ends_sentence[ids]) + 1
