"""Fits the critic's weights to model-labelled candidates, and says how well they tell them apart.

The figures are for sources that the fit has not seen, in five folds.
"""

import csv
from collections import Counter
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit
from scipy.stats import mannwhitneyu

from bench.selection import critic

LABELS = Path(__file__).parent / "new_text" / "critic_labels.csv"
FOLDS, RIDGE = 5, 0.1

Floats = NDArray[np.float64]


def fit(evidence: Floats, is_so: Floats) -> Floats:
    """A logistic regression, by Newton's method."""
    weights = np.zeros(evidence.shape[1])
    for _ in range(20):
        p = expit(evidence @ weights)
        curvature = (evidence.T * p * (1 - p)) @ evidence + RIDGE * np.eye(len(weights))
        weights -= np.linalg.solve(curvature, evidence.T @ (p - is_so) + RIDGE * weights)
    return weights


def main() -> None:
    with LABELS.open(newline="", encoding="utf-8") as file:
        rows = [r for r in csv.DictReader(file) if critic.keeps_the_rules(r["source"], r["output"])]
    seen = critic.evidence([(row["source"], row["output"]) for row in rows], "cpu")
    labels, systems = (np.array([row[key] for row in rows]) for key in ("model_label", "system"))
    folds = np.unique([row["source"] for row in rows], return_inverse=True)[1] % FOLDS
    is_read, is_fluent = np.array([bool(each) for each in seen]), labels != "not fluent"
    is_good, soundness = labels == "good", is_read.astype(float)
    for names, among, is_so in (
        (critic.FLUENT, is_read, is_fluent),
        (critic.EQUAL, is_read & is_fluent, is_good),
    ):
        evidence = np.array([[each[name] if each else 0 for name in names] for each in seen])
        weights = fit(evidence[among], is_so[among])
        print(dict(zip(names, weights.round(3).tolist(), strict=True)))
        for fold in range(FOLDS):
            taught, held_out = among & (folds != fold), folds == fold
            soundness[held_out] *= expit(evidence[held_out] @ fit(evidence[taught], is_so[taught]))
    for system in np.unique(systems):
        own = systems == system
        good, bad = soundness[own & is_good], soundness[own & ~is_good]
        area = mannwhitneyu(good, bad).statistic / len(good) / len(bad)
        print(f"{system}: area under the ROC curve {area:.2f}")
        print("  all:", dict(Counter(labels[own].tolist())))
        print("  passed:", dict(Counter(labels[own & (soundness >= critic.LIMIT)].tolist())))


if __name__ == "__main__":
    main()
