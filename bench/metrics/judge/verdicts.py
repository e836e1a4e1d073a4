"""A trained judge: from the evidence of its models to scores of meaning and of fluency."""

from collections.abc import Sequence

import numpy as np

from bench.core.hardware import Hardware
from bench.core.text import wording
from bench.metrics.base import Floats
from bench.metrics.judge.evidence import Evidence, Pair
from bench.metrics.judge.reading import plain
from bench.metrics.judge.stored import Scale, read_judge
from bench.models.files import ModelFiles, loaded_once


class Judge:
    def __init__(self, name: str, hardware: Hardware) -> None:
        self._stored = stored = read_judge(name)
        stored.check_models()
        adapters = {q: ModelFiles(stored.folder).tensors(p) for q, p in stored.adapters.items()}
        self._evidence = Evidence(stored.models, adapters, hardware)

    def meaning(self, pairs: Sequence[Pair]) -> list[float]:
        """For each source and output. A copy has 100, and an output without words 0."""
        shown = [(plain(source), plain(output)) for source, output in pairs]
        asked = [
            (source, output) for source, output in shown if wording(output) and source != output
        ]
        scores = _weigh(self._evidence.of_meaning(asked), self._stored.meaning)
        found = dict(zip(asked, scores, strict=True))
        return [found.get(pair, 100.0 * bool(wording(pair[1]))) for pair in shown]

    def fluency(self, texts: Sequence[str]) -> list[float]:
        scores = _weigh(self._evidence.of_fluency(list(map(plain, texts))), self._stored.fluency)
        return [score if wording(text) else 0.0 for text, score in zip(texts, scores, strict=True)]

    def is_cut(self, *texts: str) -> bool:
        reader = self._evidence.pair_reader if len(texts) > 1 else self._evidence.text_reader
        return reader.is_cut(tuple(map(plain, texts)))


def _weigh(evidence: Floats, scale: Scale) -> list[float]:
    return list(100 / (1 + np.exp(-(evidence @ np.array(scale.weights) + scale.bias))))


@loaded_once
def load_judge(name: str, hardware: Hardware) -> Judge:
    return Judge(name, hardware)
