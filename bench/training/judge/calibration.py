"""Weighing the judge's evidence, and setting its pass marks, on what its adapter never saw."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from scipy.optimize import minimize

from bench.core.text import wording
from bench.data.judgements import (
    FLUENCY,
    MATTHEWS,
    MEANING,
    SETS,
    SPEARMAN,
    TUNE,
    Rated,
    read_set,
    sample,
)
from bench.metrics.against_people import MEASURES
from bench.metrics.base import Floats
from bench.metrics.judge.evidence import Evidence
from bench.metrics.judge.reading import plain
from bench.metrics.judge.stored import FEATURES, Scale
from bench.training.judge.groups import SHOULD_PASS, pass_groups
from bench.training.judge.lessons import Lesson, is_held_out, readings, written_groups
from bench.training.judge.unseen import Unseen

_Fitted = tuple[Scale, dict[str, Any]]  # With what it scores on each set.

# Every mixture of these is tried. The measures go by rank, so they have no gradient.
_CLOSENESS = {"same": (0, 0.5, 1), "close": (0, 1), "cosine": (0, 4, 8), "matched": (0, 4, 8, 16)}
_FEWEST_IN_A_GROUP = 15
_SHIFTS_OF_THE_MARK = [tenths / 10 for tenths in range(-10, 11)]
_RANKED = ("choices", "parabank", "paws", "stsb", "mrpc", "twitter")
_PASSED = ("tpme", "demetr", "paranlu", "mqm_ted", "apty")
_OF_FLUENCY = ("cola", "tpme_grammar")
_NEVER_TAUGHT = ("choices", "mrpc", "twitter", "mqm_ted", "apty")


@dataclass(frozen=True)
class HeldOut:
    """What neither adapter has learned from, by its set."""

    ranked: dict[str, list[Rated]]  # Meaning should order these as people do.
    passed: dict[str, dict[str, list[Rated]]]  # In the groups of `pass_groups`.
    fluency: dict[str, list[Rated]]  # Each is rated 0 or 1.


def held_out(data_dir: Path, unseen: Unseen, lessons: Sequence[Lesson], size: int) -> HeldOut:
    taught = {wording(text) for lesson in lessons for text in lesson.texts}

    def spare(rows: Iterable[Rated], name: str = "") -> list[Rated]:
        """Some sets use a sentence in several pairs."""
        kept = (r for r in rows if name in _NEVER_TAUGHT or is_held_out(r.texts[0], name))
        new = (r for r in kept if taught.isdisjoint(map(wording, r.texts)))
        return [row for row in new if not unseen.holds_any(row.texts)]

    def of_set(name: str) -> list[Rated]:
        return spare(read_set(name, TUNE, data_dir), name)

    groups, third = written_groups(), max(1, size // 3)
    written = (Rated(g[0], (g[n],), (float(n < 3),)) for g in groups for n in (1, 2, 3, 4))
    passed = {name: pass_groups(of_set(name), SETS[name].equal_from, third) for name in _PASSED}
    passed["written"] = pass_groups(spare(written), 1, third)
    passed["readings"] = pass_groups(
        spare(r for r in readings(MEANING) if r.rating != 0.5), 1, third
    )

    broken = (Rated(g[0], (g[n],), (float(n < 5),)) for g in groups for n in (1, 2, 5))
    fluency = {name: of_set(name) for name in _OF_FLUENCY}
    fluency["written"] = spare(broken)
    fluency["readings"] = spare(r for r in readings(FLUENCY) if r.rating != 0.5)
    ranked = {name: sample(of_set(name), size) for name in _RANKED}
    return HeldOut(ranked, passed, {name: sample(rows, size) for name, rows in fluency.items()})


def fit_meaning(evidence: Evidence, sets: dict[str, dict[str, list[Rated]]]) -> _Fitted:
    """From the adapter alone: the embedder leans on shared words, and would fail bold pairs.

    Each of the four groups counts as much, and within a group each set.
    """
    fewest = min(_FEWEST_IN_A_GROUP, max(len(rows) for g in sets.values() for rows in g.values()))
    seen = {
        group: {
            name: _of_pairs(evidence, groups[group], with_embedder=False)
            for name, groups in sets.items()
            if len(groups[group]) >= fewest
        }
        for group in SHOULD_PASS
    }
    parts = [
        (found, np.full(len(found), SHOULD_PASS[group]), 1 / len(by_set))
        for group, by_set in seen.items()
        for found in by_set.values()
    ]
    line = _logistic(parts)

    def rightly_judged(scale: Scale) -> float:
        return float(sum(w * np.mean((scale.margins(x) >= 0) == y) for x, y, w in parts))

    # The line's own mark is drawn off by the few pairs that it is surely wrong about.
    marks = (Scale(line.weights, line.bias + shift) for shift in _SHIFTS_OF_THE_MARK)
    scale = max(marks, key=rightly_judged)
    return scale, {
        group: {
            name: _percent((scale.margins(found) >= 0).mean()) for name, found in by_set.items()
        }
        for group, by_set in seen.items()
    }


def fit_closeness(evidence: Evidence, sets: dict[str, list[Rated]]) -> _Fitted:
    """The mixture that best follows people's order, on the scale of their graded ratings."""
    seen = {name: _of_pairs(evidence, rows, with_embedder=True) for name, rows in sets.items()}
    ratings = {name: _ratings(rows) for name, rows in sets.items()}

    def agreements(weights: Floats) -> dict[str, float]:
        return {n: MEASURES[SETS[n].measure](seen[n] @ weights, ratings[n]) for n in sets}

    mixtures = (np.array(each) for each in product(*map(_CLOSENESS.__getitem__, FEATURES)))
    best = max(filter(np.any, mixtures), key=lambda weights: fmean(agreements(weights).values()))
    graded = [name for name in sets if SETS[name].measure == SPEARMAN]
    line = _logistic([(seen[name] @ best[:, None], ratings[name], 1) for name in graded])
    scale = Scale((line.weights[0] * best).tolist(), line.bias)
    return scale, {name: _percent(found) for name, found in agreements(best).items()}


def fit_fluency(evidence: Evidence, sets: dict[str, list[Rated]]) -> _Fitted:
    seen = {
        name: (evidence.of_fluency([(plain(r.outputs[0]),) for r in rows]), _ratings(rows))
        for name, rows in sets.items()
    }
    scale = _logistic([(found, ratings, 1) for found, ratings in seen.values()])
    return scale, {
        name: _percent(MEASURES[MATTHEWS](scale.margins(found), ratings))
        for name, (found, ratings) in seen.items()
    }


def _of_pairs(evidence: Evidence, rows: Sequence[Rated], with_embedder: bool) -> Floats:
    """[rows, features]. For a choice, those of the first output less those of the second."""
    pairs = [(plain(row.source), plain(output)) for row in rows for output in row.outputs]
    found = evidence.of_meaning(pairs, with_embedder).reshape(len(rows), -1, len(FEATURES))
    return np.array(found[:, 0] - found[:, 1:].sum(1))


def _ratings(rows: Sequence[Rated]) -> Floats:
    return np.array([row.rating for row in rows])


def _percent(share: float) -> float:
    return round(100 * float(share), 1)


def _logistic(parts: Sequence[tuple[Floats, Floats, float]]) -> Scale:
    """The scale that best predicts ratings from evidence, given how much each part counts.

    Evidence that is always 0 keeps the weight 0.
    """

    def loss(line: Floats) -> float:
        total = 0.0
        for evidence, ratings, weight in parts:
            margins = evidence @ line[:-1] + line[-1]
            total += weight * np.mean(np.logaddexp(0, margins) - ratings * margins)
        return total

    *weights, bias = minimize(loss, np.zeros(parts[0][0].shape[1] + 1)).x.tolist()
    return Scale(weights, bias)
