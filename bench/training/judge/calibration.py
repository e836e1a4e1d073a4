"""Weighing the judge's evidence, and setting its pass marks, on what its adapter never saw."""

from collections.abc import Mapping, Sequence
from itertools import product
from pathlib import Path
from statistics import fmean

import numpy as np
from scipy.optimize import minimize

from bench.core.text import wording
from bench.data.judgements import AUC, CHOICE, MATTHEWS, SETS, TUNE, Rated, read_set, sample
from bench.metrics.against_people import MEASURES
from bench.metrics.base import Floats
from bench.metrics.judge.evidence import FEATURES, Evidence
from bench.metrics.judge.reading import plain
from bench.metrics.judge.stored import Scale
from bench.training.judge.lessons import Lesson, is_held_out, written_groups
from bench.training.judge.unseen import Unseen

_OF_MEANING = ("choices", "parabank", "paws", "stsb", "written")
_YES_OR_NO = ("paws", "written")
_OF_FLUENCY = ("cola", "written_grammar")
_MEASURE = {name: each.measure for name, each in SETS.items()}
_MEASURE |= {"written": AUC, "written_grammar": MATTHEWS}
# Every mixture of these is tried. The measures go by rank, so they have no gradient.
_WEIGHTS = {"same": (0, 0.5, 1, 2), "close": (1,), "cosine": (0, 2, 4, 8), "matched": (0, 4, 8, 16)}


def held_out(
    data_dir: Path, unseen: Unseen, lessons: Sequence[Lesson], size: int
) -> dict[str, list[Rated]]:
    """The adapter learns from none of `choices`. Some sets use a sentence in several pairs."""
    taught = {wording(text) for lesson in lessons for text in lesson.texts}
    sets = {
        name: [
            row
            for row in read_set(name, TUNE, data_dir)
            if name == "choices" or is_held_out(row.texts[0])
        ]
        for name in ("choices", "parabank", "paws", "stsb", "cola")
    }
    groups = [group for group in written_groups() if is_held_out(group[0])]
    sets["written"] = [
        Rated(source, (text,), (float(place < 2),))
        for source, *others, _ in groups
        for place, text in enumerate(others)
    ]
    sets["written_grammar"] = [
        Rated("", (group[place],), (float(place < 5),)) for group in groups for place in (1, 2, 5)
    ]

    def is_new(row: Rated) -> bool:
        return taught.isdisjoint(map(wording, row.texts)) and not unseen.holds_any(row.texts)

    return {name: sample(list(filter(is_new, rows)), size) for name, rows in sets.items()}


def calibrate(
    evidence: Evidence, sets: Mapping[str, list[Rated]]
) -> tuple[Scale, Scale, dict[str, dict[str, float]]]:
    """The scales of meaning and of fluency, and what they score on each of the sets."""
    seen = {name: _evidence_of(evidence, rows) for name, rows in sets.items()}
    ratings = {name: np.array([row.rating for row in rows]) for name, rows in sets.items()}

    def agreement(name: str, scores: Floats) -> float:
        return MEASURES[_MEASURE[name]](scores, ratings[name])

    def mean_agreement(weights: Floats) -> float:
        return fmean(agreement(name, seen[name] @ weights) for name in _OF_MEANING)

    def scale(weights: Floats, names: Sequence[str]) -> Scale:
        slope, bias = _logistic([(seen[name] @ weights, ratings[name]) for name in names])
        return Scale((slope * weights).tolist(), bias)

    best = max(map(np.array, product(*map(_WEIGHTS.__getitem__, FEATURES))), key=mean_agreement)
    meaning, fluency = scale(best, _YES_OR_NO), scale(np.ones(1), _OF_FLUENCY)
    scores = {}
    for name in sets:
        fitted = fluency if name in _OF_FLUENCY else meaning
        bias = 0 if _MEASURE[name] == CHOICE else fitted.bias
        found = agreement(name, seen[name] @ np.array(fitted.weights) + bias)
        scores[name] = {"n": len(sets[name]), _MEASURE[name]: round(100 * found, 1)}
    return meaning, fluency, scores


def _evidence_of(evidence: Evidence, rows: Sequence[Rated]) -> Floats:
    """[rows, features]. For a choice, those of the first output less those of the second."""
    if not rows[0].source:
        return evidence.of_fluency([plain(row.outputs[0]) for row in rows])
    pairs = [(plain(row.source), plain(output)) for row in rows for output in row.outputs]
    found = evidence.of_meaning(pairs).reshape(len(rows), -1, len(FEATURES))
    return np.array(found[:, 0] - found[:, 1:].sum(1))


def _logistic(sets: Sequence[tuple[Floats, Floats]]) -> tuple[float, float]:
    """The slope and bias that best predict the labels, with each set counting as much."""

    def loss(line: Floats) -> float:
        margins = (np.where(y == 1, 1, -1) * (line[0] * x + line[1]) for x, y in sets)
        return fmean(np.logaddexp(0, -each).mean() for each in margins)

    slope, bias = minimize(loss, np.array([1.0, 0.0])).x
    return float(slope), float(bias)
