"""How well a metric agrees with people: the segment-level protocol of WMT's metrics task."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bench.core.errors import BenchError
from bench.core.progress import progress
from bench.core.storage import hash_json, locked, read_json, write_json
from bench.data import Example
from bench.data.wmt import Judgement, Judgements
from bench.metrics import PTED, WER, BERTiBLEU, CopyRate, IoU, Metric, Novelty, Valid
from bench.metrics.bootstrap import middle, resamples

_SEGMENTS_BETWEEN_SAVES = 16
# Their arrows point away from the source, but here it is the reference, and closer is better.
_OF_CHANGE = (CopyRate, IoU, Novelty, PTED, WER)

_Text = tuple[str, str]  # A reference, and a translation.


@dataclass(frozen=True)
class Correlation:
    tau: float
    low: float  # The 95% interval, from resampling segments.
    high: float
    pairs: int


def prepare(metric: Metric, judgements: Judgements, normalize: bool, device: str) -> Metric:
    """The metric for the language of the translations, if it can score them."""
    if metric.needs_candidates or not metric.has_source_form:
        raise BenchError(f"{metric.name} needs more than a translation and its reference.")
    if isinstance(metric, BERTiBLEU | Valid):
        raise BenchError(f"{metric.name} gives 0 to a translation that equals its reference.")
    metric = metric.under(judgements.pair.partition("-")[2], normalize, device)
    metric.check([_example(judgements.segments[0][0].reference)])
    return metric


def correlate(metric: Metric, judgements: Judgements, store: Path | None = None) -> Correlation:
    """Kendall's tau as WMT18 has it: (concordant − discordant) / pairs. A tie is discordant.

    A costly metric's scores are kept in the folder `store`, so that a killed job resumes.
    """
    scores = _scores(metric, judgements.segments, store)
    sign = -1 if metric.higher_is_better is False else 1
    if isinstance(metric, _OF_CHANGE):
        sign = -sign

    def agrees(each: Judgement) -> bool:
        gap = scores[each.reference, each.better] - scores[each.reference, each.worse]
        return sign * gap > 0

    rows = np.array(
        [[2 * sum(map(agrees, s)) - len(s), len(s)] for s in judgements.segments], float
    )
    balance, pairs = rows.T  # [segments] each.
    resampled = np.array([balance[s].sum() / pairs[s].sum() for s in resamples(len(rows))])
    return Correlation(float(balance.sum() / pairs.sum()), *middle(resampled), int(pairs.sum()))


def _scores(
    metric: Metric, segments: list[list[Judgement]], store: Path | None
) -> dict[_Text, float]:
    if store is None or not metric.costly or metric.depends_on_sample:
        return _measure(metric, _texts(segments))
    folder = store / hash_json([metric.signature, metric.conditions.lang])[:16]
    path, starts = folder / "scores.json", range(0, len(segments), _SEGMENTS_BETWEEN_SAVES)
    with locked(folder), progress(metric.name, len(starts), bar=False) as advance:
        known = read_json(path) if path.exists() else {}
        for start in starts:
            texts = _texts(segments[start : start + _SEGMENTS_BETWEEN_SAVES])
            if new := [text for text in texts if hash_json(text) not in known]:
                known |= {hash_json(text): s for text, s in _measure(metric, new).items()}
                write_json(path, known, indent=None)
            advance()
    return {text: known[hash_json(text)] for text in _texts(segments)}


def _texts(segments: list[list[Judgement]]) -> list[_Text]:
    """Each once, so that equal translations tie exactly."""
    judged = (each for segment in segments for each in segment)
    return list(dict.fromkeys((j.reference, text) for j in judged for text in (j.better, j.worse)))


def _measure(metric: Metric, texts: list[_Text]) -> dict[_Text, float]:
    examples = [_example(reference) for reference, _ in texts]
    return dict(zip(texts, metric.segment_scores([t for _, t in texts], examples), strict=True))


def _example(reference: str) -> Example:
    """The real source is foreign, so a metric that compares with a source gets the reference."""
    return Example("", reference, (reference,))
