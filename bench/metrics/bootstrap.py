"""Percentile bootstrap intervals from per-example statistics."""

import numpy as np

from bench.metrics.base import Floats, Metric

RESAMPLES = 1000
_SEED = 12345  # Not the run's seed: an interval depends on the outputs alone.


def confidence_interval(metric: Metric, statistics: Floats) -> tuple[float, float]:
    """The middle 95% of the scores of resamples of the rows of [examples, statistics]."""
    rng, count = np.random.default_rng(_SEED), len(statistics)
    scores = [
        metric.aggregate(statistics[rng.integers(count, size=count)].sum(0), count)
        for _ in range(RESAMPLES)
    ]
    low, high = np.percentile(scores, [2.5, 97.5])
    return float(low), float(high)
