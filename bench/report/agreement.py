"""How well a metric agrees with people who judged paraphrases.

Intervals resample sources, and the mean is over the sets on meaning, without `choices_quora`. A tie
in the metric counts half of a choice. The row `people` holds each rater to the rest, while a metric
is held to all of them together, and so can pass that figure.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import numpy as np

from bench.data.judgements import CHOICE, MATTHEWS, Rated
from bench.metrics import Metric
from bench.metrics.against_people import MEASURES
from bench.metrics.base import Floats
from bench.metrics.bootstrap import resamples
from bench.metrics.judge import PASS_MARK
from bench.report.correlation import closeness_sign, stored_scores

_TEXTS_BETWEEN_SAVES = 500
_FEWEST_RATERS = 3


@dataclass(frozen=True)
class Agreement:
    """From -100 to 100 for a correlation, and otherwise from 0. NaN if a metric is constant."""

    value: float
    resampled: Floats  # [resamples], of the sources.


def can_score(metric: Metric, rows: Sequence[Rated]) -> bool:
    """The sets have no references, and some have no sources."""
    has_what_it_needs = bool(rows[0].source) or not metric.needs_source
    return metric.has_source_form and not metric.needs_candidates and has_what_it_needs


def agree(
    metric: Metric, rows: Sequence[Rated], measure: str, store: Path | None = None
) -> Agreement:
    """A metric that needs a reference gets the source. Costly scores are kept in `store`."""
    pairs = [[(row.source or output, output) for output in row.outputs] for row in rows]
    texts = list(dict.fromkeys(pair for each in pairs for pair in each))
    starts = range(0, len(texts), _TEXTS_BETWEEN_SAVES)
    scores = stored_scores(metric, [texts[i : i + _TEXTS_BETWEEN_SAVES] for i in starts], store)
    given = np.array([[scores[pair] for pair in each] for each in pairs])  # [rows, outputs]
    if measure == MATTHEWS:
        given = given - PASS_MARK
    said = closeness_sign(metric) * (
        given[:, 0] - given[:, 1] if measure == CHOICE else given[:, 0]
    )
    return _resample(measure, said, np.array([row.rating for row in rows]), rows)


def people(rows: Sequence[Rated], measure: str) -> Agreement | None:
    """One person against the others; None if the set keeps only their joint verdict.

    In a choice, each person is held to the others wherever those agree on an output.
    """
    cases = []
    for row in (row for row in rows if len(row.ratings) >= _FEWEST_RATERS):
        for place, own in enumerate(row.ratings):
            others = fmean(row.ratings[:place] + row.ratings[place + 1 :])
            if measure != CHOICE or others in (0, 1):
                cases.append((own - 0.5, others, row))
    if not cases:
        return None
    said, ratings, judged = zip(*cases, strict=True)
    return _resample(measure, np.array(said), np.array(ratings), judged)


def mean_of(found: Sequence[Agreement]) -> Agreement:
    return Agreement(fmean(a.value for a in found), np.mean([a.resampled for a in found], axis=0))


def _resample(measure: str, said: Floats, ratings: Floats, rows: Sequence[Rated]) -> Agreement:
    """Whole sources are drawn, since the outputs of one are alike."""
    _, sources = np.unique([row.source or row.outputs[0] for row in rows], return_inverse=True)
    count, places = sources.max() + 1, np.arange(len(rows))
    drawn = (places.repeat(np.bincount(d, minlength=count)[sources]) for d in resamples(count))
    function = MEASURES[measure]
    with np.errstate(invalid="ignore", divide="ignore"):
        resampled = [100 * function(said[taken], ratings[taken]) for taken in drawn]
        return Agreement(100 * function(said, ratings), np.array(resampled))
