"""Percentile bootstrap intervals and the paired test, from per-example statistics."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import stdev

import numpy as np
from numpy.typing import NDArray

from bench.core.errors import BenchError
from bench.metrics.base import Floats, Metric

RESAMPLES = 1000
FEWEST_TO_TEST = 10  # With fewer examples, resamples are so alike that any gap looks significant.
_SEED = 12345  # Not the run's seed: an interval depends on the outputs alone.


@dataclass(frozen=True)
class Difference:
    a: float
    b: float
    low: float  # The 95% interval of a - b.
    high: float
    p: float  # Two-sided. These three are NaN if there are too few examples.


def confidence_interval(metric: Metric, statistics: Floats) -> tuple[float, float]:
    """The middle 95% of the scores of resamples of the rows of [examples, statistics]."""
    return middle(resampled_scores(metric, statistics))


def resampled_scores(metric: Metric, statistics: Floats) -> Floats:
    """[resamples]. Any two systems with as many examples get the same resamples."""
    return np.array([score(metric, statistics[rows]) for rows in resamples(len(statistics))])


def seed_noise(scores: Sequence[float], stream: int) -> Floats:
    """[resamples]: how far the mean of these seeds' scores may lie from that of all seeds.

    It is Student's t, since resampling two or three seeds would understate their spread. Two
    systems' seeds are unrelated, so each needs a `stream` of its own.
    """
    if len(scores) < 2:
        return np.zeros(RESAMPLES)
    t = np.random.default_rng([_SEED, stream]).standard_t(len(scores) - 1, RESAMPLES)
    return t * stdev(scores) / math.sqrt(len(scores))


def p_value(gap: float, gaps: Floats) -> float:
    """Moved to centre on no difference, how often are the resamples as far out as the real gap?"""
    gaps = gaps[~np.isnan(gaps)]
    return float((np.sum(np.abs(gaps - gap) >= abs(gap) - 1e-9) + 1) / (len(gaps) + 1))


def paired_bootstrap(metric: Metric, a: Floats, b: Floats) -> Difference:
    """Two systems' statistics, row for row on the same examples, are resampled together."""
    if a.shape != b.shape:
        raise BenchError(f"A paired test needs the same examples; got {len(a)} and {len(b)}.")
    first, second = score(metric, a), score(metric, b)
    gap = first - second
    if len(a) < FEWEST_TO_TEST or math.isnan(gap):
        return Difference(first, second, math.nan, math.nan, math.nan)
    gaps = resampled_scores(metric, a) - resampled_scores(metric, b)
    return Difference(first, second, *middle(gaps), p_value(gap, gaps))


def resamples(count: int) -> Iterator[NDArray[np.int64]]:
    rng = np.random.default_rng(_SEED)
    return (rng.integers(count, size=count) for _ in range(RESAMPLES))


def score(metric: Metric, statistics: Floats) -> float:
    return float(metric.aggregate(statistics.sum(0), len(statistics)))


def middle(scores: Floats) -> tuple[float, float]:
    # A resample has no score if it holds only examples that the metric leaves out.
    low, high = np.nanpercentile(scores, [2.5, 97.5])
    return float(low), float(high)
