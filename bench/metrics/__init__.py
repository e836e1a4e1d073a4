"""Metrics give per-example statistics and a cheap aggregate, on a 0-100 scale."""

from bench.metrics.base import Metric
from bench.metrics.bleu import BLEU, BLEU2, Novelty
from bench.metrics.sari import SARI

__all__ = ["BLEU", "BLEU2", "SARI", "Metric", "Novelty"]
