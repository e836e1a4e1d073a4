"""Percentile bootstrap intervals and the paired test, from per-example statistics."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from statistics import stdev

import numpy as np
from numpy.typing import NDArray

from bench.core.errors import BenchError
from bench.metrics.base import Floats, Metric

RESAMPLES = 1000
SIGNIFICANCE = 0.05
FEWEST_TO_TEST = 10  # With fewer examples, resamples are so alike that any gap looks significant.
_ROUNDING = 2e-4  # Relative. Processors and precisions move a score that has a model by less.
_SHARE_TAKEN_OFF = 0.7  # In simulation, 95% intervals then cover 92 to 98%, from two seeds up.
_MOST_TO_TABULATE = 5000  # Examples. The table of draws then takes 40 MB.
_SEED = 12345  # Not the run's seed: an interval depends on the outputs alone.

Paired = tuple[Metric, Floats, Floats]  # What aggregates two systems' statistics, and those.


@dataclass(frozen=True)
class Difference:
    a: float
    b: float
    low: float  # The 95% interval of a - b.
    high: float
    p: float  # Two-sided, and corrected for the number of metrics that were compared.
    p_alone: float  # Not corrected. These four are NaN if there are too few examples.


def confidence_interval(metric: Metric, statistics: Floats) -> tuple[float, float]:
    """The middle 95% of the scores of resamples of the rows of [examples, statistics]."""
    return middle(resampled_scores(metric, statistics))


def resampled_scores(metric: Metric, statistics: Floats) -> Floats:
    """[resamples]. Any two systems with as many examples get the same resamples."""
    count = len(statistics)
    if count > _MOST_TO_TABULATE:
        return np.array([score(metric, statistics[rows]) for rows in resamples(count)])
    totals = _times_drawn(count) @ statistics  # [resamples, statistics]
    if type(metric).aggregate is Metric.aggregate:
        return totals[:, 0] / count
    return np.array([metric.aggregate(row, count) for row in totals], np.float64)


@lru_cache(maxsize=2)
def _times_drawn(count: int) -> Floats:
    """[resamples, examples]"""
    return np.array([np.bincount(rows, minlength=count) for rows in resamples(count)], np.float64)


def seed_noise(scores: Sequence[float], stream: int, samples: Floats | None = None) -> Floats:
    """[resamples]: how far the mean of these seeds' scores may lie from that of all seeds.

    It is Student's t, since resampling two or three seeds would understate their spread. Two
    systems' seeds are unrelated, so each needs a `stream` of its own. `samples`, [seeds,
    resamples], show how much of the spread is the examples' noise, which resampling has counted.
    Most of that is taken off: with all of it, two seeds that agree by luck give too narrow a range.
    """
    if len(scores) < 2:
        return np.zeros(RESAMPLES)
    counted = 0.0
    if samples is not None:
        counted = float(np.nanvar(samples - samples.mean(0), axis=1).sum() / (len(scores) - 1))
    t = np.random.default_rng([_SEED, stream]).standard_t(len(scores) - 1, RESAMPLES)
    return t * math.sqrt(max(stdev(scores) ** 2 - _SHARE_TAKEN_OFF * counted, 0) / len(scores))


def over_seeds(metric: Metric, statistics: Sequence[Floats], stream: int | None) -> Floats:
    """[resamples] of the mean over seeds. Give a `stream` if each seed is a model of its own.

    A seed that only samples adds noise to each example, and resampling the examples covers that.
    """
    samples = np.array([resampled_scores(metric, each) for each in statistics])
    scores = [score(metric, each) for each in statistics]
    mean: Floats = samples.mean(0)
    return mean if stream is None else mean + seed_noise(scores, stream, samples)


def gap_between(a: float, b: float) -> float:
    """0 if rounding could explain it: the same outputs must tie, wherever each was scored."""
    return 0.0 if math.isclose(a, b, rel_tol=_ROUNDING) else a - b


def p_value(gap: float, gaps: Floats) -> float:
    """Moved to centre on no difference, how often are the resamples as far out as the real gap?"""
    gaps = gaps[~np.isnan(gaps)]
    return float((np.sum(np.abs(gaps - gap) >= abs(gap) - 1e-9) + 1) / (len(gaps) + 1))


def corrected_p_values(comparisons: Sequence[tuple[float, Floats]]) -> list[float]:
    """For the gaps between a leader and each other row, with their resamples.

    Any row might have come first, so a step is corrected for every pair of the rows that are left,
    and not only for the pairs that hold the leader.
    """
    return _step_down(comparisons, lambda left: math.comb(1 + left, 2))


def _step_down(
    comparisons: Sequence[tuple[float, Floats]], count_tests: Callable[[int], int]
) -> list[float]:
    """Holm's method. `count_tests` says how many tests the comparisons that are left stand for."""
    raw = []
    for gap, gaps in comparisons:
        p, spread = p_value(gap, gaps), float(np.nanstd(gaps))
        if p <= 1 / RESAMPLES:  # The resamples can say no more, and correcting needs more.
            p = math.erfc(abs(gap) / (spread * math.sqrt(2))) if spread else 0.0
        raw.append(p)
    corrected, highest = [1.0] * len(raw), 0.0
    for passed, place in enumerate(np.argsort(raw, kind="stable")):
        tests = count_tests(len(raw) - passed)
        corrected[place] = highest = min(1.0, max(highest, tests * raw[place]))
    return corrected


def paired_bootstrap(metric: Metric, a: Floats, b: Floats) -> Difference:
    """Two systems' statistics, row for row on the same examples, are resampled together."""
    return paired_bootstraps({"": (metric, a, b)})[""]


def paired_bootstraps(columns: Mapping[str, Paired]) -> dict[str, Difference]:
    """The same for several metrics, with each p corrected for their number."""
    differences, tested = {}, {}
    for column, (metric, a, b) in columns.items():
        if a.shape != b.shape:
            raise BenchError(f"A paired test needs the same examples; got {len(a)} and {len(b)}.")
        first, second = score(metric, a), score(metric, b)
        differences[column] = Difference(first, second, *[math.nan] * 4)
        if len(a) >= FEWEST_TO_TEST and not math.isnan(gap := gap_between(first, second)):
            tested[column] = gap, resampled_scores(metric, a) - resampled_scores(metric, b)
    corrected = _step_down(list(tested.values()), lambda left: left)
    for (column, (gap, gaps)), p in zip(tested.items(), corrected, strict=True):
        (low, high), alone = middle(gaps), p_value(gap, gaps)
        found = {"low": low, "high": high, "p": max(p, alone), "p_alone": alone}
        differences[column] = replace(differences[column], **found)
    return differences


def resamples(count: int) -> Iterator[NDArray[np.int64]]:
    rng = np.random.default_rng(_SEED)
    return (rng.integers(count, size=count) for _ in range(RESAMPLES))


def score(metric: Metric, statistics: Floats) -> float:
    return float(metric.aggregate(statistics.sum(0), len(statistics)))


def middle(scores: Floats) -> tuple[float, float]:
    # A resample has no score if it holds only examples that the metric leaves out.
    low, high = np.nanpercentile(scores, [2.5, 97.5])
    return float(low), float(high)
