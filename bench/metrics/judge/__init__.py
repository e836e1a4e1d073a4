"""The judge: the three questions of the Reflective Decoding paper's human evaluation.

No system or selection may use it, or either of its models.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from bench.core.hardware import exact_hardware
from bench.core.text import wording
from bench.data import Example
from bench.metrics.base import Floats, Metric
from bench.metrics.judge.stored import read_judge
from bench.metrics.model_metric import CUT
from bench.metrics.rewording import is_reworded

if TYPE_CHECKING:
    from bench.metrics.judge.verdicts import Judge

PASS_MARK = 50
_FAULTS = ("empty", "not reworded", "not fluent", "another meaning")


class Reworded(Metric):
    """The share of outputs with other words, or another order, than their source."""

    name = "reworded"
    measures_change = True
    needs_paraphrases = True
    needs_references = False
    higher_is_better = True
    languages = ("en",)

    def statistics(self, outputs: Sequence[str], examples: Sequence[Example]) -> list[float]:
        return [100 * is_reworded(o, e.source) for o, e in zip(outputs, examples, strict=True)]


class _Judged(Metric):
    """An example's statistics start with its score, and whether its texts were cut."""

    needs_references = False
    higher_is_better = True
    languages = ("en",)
    costly = True

    def __init__(self, judge: str = "bundled") -> None:
        self._judge_name = str(judge)

    def pretrained_models(self) -> Sequence[str]:
        return list(read_judge(self._judge_name).models.values())

    def describe(self) -> dict[str, object]:
        return {"judged_by": read_judge(self._judge_name).fingerprint}

    def check(self, examples: Sequence[Example]) -> None:
        super().check(examples)
        read_judge(self._judge_name).check_models()

    def remarks(self, totals: Floats) -> dict[str, int]:
        return {CUT: round(totals[1])}

    def _judge(self) -> Judge:
        from bench.metrics.judge.verdicts import load_judge

        return load_judge(self._judge_name, exact_hardware(self.conditions.device))


class Meaning(_Judged):
    """The mean of how surely each output means what its source does."""

    name = "meaning"
    needs_paraphrases = True

    def statistics(self, outputs: Sequence[str], examples: Sequence[Example]) -> list[list[float]]:
        judge = self._judge()
        pairs = [(e.source, o) for o, e in zip(outputs, examples, strict=True)]
        scores = judge.meaning(pairs)
        return [[score, judge.is_cut(*pair)] for score, pair in zip(scores, pairs, strict=True)]


class Fluency(_Judged):
    """The mean of how surely each output is sound English."""

    name = "fluency"
    needs_source = False

    def statistics(self, outputs: Sequence[str], examples: Sequence[Example]) -> list[list[float]]:
        judge = self._judge()
        scores = judge.fluency(outputs)
        return [[score, judge.is_cut(text)] for score, text in zip(scores, outputs, strict=True)]


class Quality(_Judged):
    """The share of outputs that are reworded, and reach the pass mark of fluency and of meaning."""

    name = "quality"
    needs_paraphrases = True

    def describe(self) -> dict[str, object]:
        return super().describe() | {"reworded": Reworded.revision}

    def statistics(self, outputs: Sequence[str], examples: Sequence[Example]) -> list[list[float]]:
        """100 or 0, whether it was cut, and each of the faults. Only a reworded one is read."""
        pairs = [(e.source, output) for output, e in zip(outputs, examples, strict=True)]
        read = self._read([(source, o) for source, o in pairs if is_reworded(o, source)])
        rows = []
        for source, output in pairs:
            is_empty = not wording(output)
            is_cut, *faults = read.get((source, output), [False, False, False])
            faults = [is_empty, not is_empty and (source, output) not in read, *faults]
            rows.append([100.0 * (not any(faults)), is_cut, *faults])
        return rows

    def explain(self, statistics: Floats) -> str:
        return ", ".join(fault for fault, has in zip(_FAULTS, statistics[2:], strict=True) if has)

    def _read(self, pairs: list[tuple[str, str]]) -> dict[tuple[str, str], list[bool]]:
        if not pairs:
            return {}
        judge = self._judge()
        scores = zip(judge.fluency([o for _, o in pairs]), judge.meaning(pairs), strict=True)
        return {
            pair: [judge.is_cut(*pair), fluency < PASS_MARK, meaning < PASS_MARK]
            for pair, (fluency, meaning) in zip(pairs, scores, strict=True)
        }
