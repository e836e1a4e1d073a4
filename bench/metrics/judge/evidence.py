"""What the judge's two models see in a pair or a text, before that is weighed."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
from torch import Tensor
from torch.nn.functional import cosine_similarity

from bench.core.hardware import Hardware
from bench.metrics.base import Floats
from bench.metrics.judge.network import CLOSE, FLUENT, SAME, Reader
from bench.metrics.token_vectors import load_token_vectors, match
from bench.models.files import ModelFiles

Pair = tuple[str, str]
Adapters = Mapping[str, dict[str, Tensor]]  # For `meaning` and for `fluency`.

FEATURES = ("same", "close", "cosine", "matched")
_PAIRS_AT_ONCE = 2000


class Evidence:
    """All texts are in their `plain` form."""

    def __init__(self, models: Mapping[str, str], adapters: Adapters, hardware: Hardware) -> None:
        self._models, self._adapters, self._hardware = models, adapters, hardware

    @cached_property
    def pair_reader(self) -> Reader:
        return Reader(self._models["base"], self._adapters["meaning"], self._hardware)

    @cached_property
    def text_reader(self) -> Reader:
        return Reader(self._models["base"], self._adapters["fluency"], self._hardware)

    def of_meaning(self, pairs: Sequence[Pair]) -> Floats:
        """[pairs, FEATURES]. The cross-encoder reads each pair in both orders."""
        both_ways = self.pair_reader.read([*pairs, *((b, a) for a, b in pairs)])
        logits = both_ways.reshape(2, len(pairs), 3).mean(0)[:, [SAME, CLOSE]]
        starts = range(0, len(pairs), _PAIRS_AT_ONCE)
        alike = [row for i in starts for row in self._likeness(pairs[i : i + _PAIRS_AT_ONCE])]
        return np.hstack([logits, np.reshape(alike, (-1, 2))])

    def of_fluency(self, texts: Sequence[str]) -> Floats:
        """[texts, 1]"""
        return self.text_reader.read([(text,) for text in texts])[:, [FLUENT]]

    def _likeness(self, pairs: Sequence[Pair]) -> list[tuple[float, float]]:
        """The cosine of the mean token vectors, and their BERTScore, in the last layer."""
        name = self._models["embedder"]
        depth = ModelFiles(name).config["num_hidden_layers"]
        embedder = load_token_vectors(name, depth, str(self._hardware.device))
        embedded, special = (
            embedder.embed(t for p in pairs for t in p),
            embedder.encoder.enclose([]),
        )
        rows = []
        for one, other in ((embedded[a], embedded[b]) for a, b in pairs):
            cosine = cosine_similarity(one.vectors.mean(0), other.vectors.mean(0), dim=0)
            _, _, f1 = match(one, other, lambda token: token not in special)
            rows.append((float(cosine), f1))
        return rows
