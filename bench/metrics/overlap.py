"""How much of the source's wording an output keeps. The first two are the PARAvMF paper's."""

from abc import abstractmethod
from collections.abc import Sequence

from rapidfuzz.distance import Levenshtein

from bench.core.text import fold, wording
from bench.data import Example
from bench.metrics.base import Metric


class _Overlap(Metric):
    needs_references = False
    word_level = True

    @abstractmethod
    def _share(self, output: str, source: str) -> float: ...

    def describe(self) -> dict[str, object]:
        return {"level": "sentence mean", "against": "source", "tokenize": "white space"}

    def statistics(self, outputs: Sequence[str], examples: Sequence[Example]) -> list[float]:
        return [100 * self._share(o, e.source) for o, e in zip(outputs, examples, strict=True)]


class IoU(_Overlap):
    """Intersection over union of the two sets of words."""

    name = "iou"
    measures_change = True
    higher_is_better = False

    def _share(self, output: str, source: str) -> float:
        ours, theirs = set(output.split()), set(source.split())
        return len(ours & theirs) / len(ours | theirs) if ours or theirs else 1


class WER(_Overlap):
    """Word edits over the length of the source, so it can pass 100."""

    name = "wer"
    measures_change = True
    higher_is_better = True

    def _share(self, output: str, source: str) -> float:
        words = source.split()
        return Levenshtein.distance(output.split(), words) / max(len(words), 1)


class CopyRate(_Overlap):
    name = "copy_rate"
    measures_change = True
    higher_is_better = False
    word_level = False  # It already ignores all that `normalize` changes.

    def describe(self) -> dict[str, object]:
        return {"ignores": "case, spacing and punctuation"}

    def _share(self, output: str, source: str) -> float:
        return wording(fold(output)) == wording(fold(source))
