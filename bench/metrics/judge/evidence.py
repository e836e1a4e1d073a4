"""What the judge's two models see in a pair or a text, before that is weighed."""

from collections.abc import Mapping, Sequence

import numpy as np
from torch import Tensor
from torch.nn.functional import cosine_similarity

from bench.core.hardware import Hardware, exact_hardware
from bench.metrics.base import Floats
from bench.metrics.judge.network import CLOSE, FLUENT, SAME, Reader
from bench.metrics.judge.pieces import Texts
from bench.metrics.token_vectors import load_token_vectors, match
from bench.models.files import ModelFiles

Adapters = Mapping[str, dict[str, Tensor]]  # For `meaning` and for `fluency`.

_PAIRS_AT_ONCE = 2000


class Evidence:
    """All texts are in their `plain` form."""

    def __init__(
        self, models: Mapping[str, str], adapters: Adapters, both_orders: bool, hardware: Hardware
    ) -> None:
        self._embedder = models["embedder"]
        self._both_orders, self._hardware = both_orders, hardware
        self._pair_reader = Reader(models["base"], adapters["meaning"], hardware)
        self._text_reader = Reader(models["base"], adapters["fluency"], hardware)

    def of_meaning(self, pairs: Sequence[Texts], with_embedder: bool = True) -> Floats:
        """[pairs, FEATURES], for sources and their outputs. Without the embedder, its two are 0."""
        logits = self._pair_reader.read(pairs)
        if self._both_orders:
            logits = (logits + self._pair_reader.read([pair[::-1] for pair in pairs])) / 2
        alike = np.zeros((len(pairs), 2))
        for start in range(0, len(pairs), _PAIRS_AT_ONCE) if with_embedder else ():
            part = slice(start, start + _PAIRS_AT_ONCE)
            alike[part] = self._likeness(pairs[part])
        return np.hstack([logits[:, [SAME, CLOSE]], alike])

    def of_fluency(self, texts: Sequence[Texts]) -> Floats:
        """[texts, 1]"""
        return self._text_reader.read(texts)[:, [FLUENT]]

    def _likeness(self, pairs: Sequence[Texts]) -> list[tuple[float, float]]:
        """The cosine of the mean token vectors, and their BERTScore, in the last layer."""
        depth = ModelFiles(self._embedder).config["num_hidden_layers"]
        exact = exact_hardware(str(self._hardware.device))
        embedder = load_token_vectors(self._embedder, depth, exact)
        embedded = embedder.embed(text for pair in pairs for text in pair)
        special = embedder.encoder.enclose([])
        rows = []
        for one, other in ((embedded[a], embedded[b]) for a, b in pairs):
            cosine = cosine_similarity(one.vectors.mean(0), other.vectors.mean(0), dim=0)
            _, _, f1 = match(one, other, lambda token: token not in special)
            rows.append((float(cosine), f1))
        return rows
