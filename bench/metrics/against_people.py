"""Measures of how well a metric's scores agree with people's ratings."""

from collections.abc import Callable

import numpy as np
from scipy.stats import rankdata

from bench.data.judgements import AUC, CHOICE, MATTHEWS, SPEARMAN
from bench.metrics.base import Floats


def _pearson(a: Floats, b: Floats) -> float:
    a, b = a - a.mean(), b - b.mean()
    return float(a @ b / np.sqrt((a @ a) * (b @ b)))


def _spearman(said: Floats, ratings: Floats) -> float:
    return _pearson(rankdata(said), rankdata(ratings))


def _auc(said: Floats, labels: Floats) -> float:
    """The chance that a paraphrase outscores another pair, by Mann and Whitney's U."""
    good, bad = np.sum(labels == 1), np.sum(labels == 0)
    return float((rankdata(said)[labels == 1].sum() - good * (good + 1) / 2) / (good * bad))


def _choice(leads: Floats, votes: Floats) -> float:
    """How often the metric is with the majority. A tie counts half."""
    return float(np.mean((1 + np.sign(leads) * np.sign(votes - 0.5)) / 2))


def _matthews(margins: Floats, labels: Floats) -> float:
    return _pearson((margins >= 0).astype(float), labels)


MEASURES: dict[str, Callable[[Floats, Floats], float]] = {
    SPEARMAN: _spearman,
    AUC: _auc,
    CHOICE: _choice,
    MATTHEWS: _matthews,
}
