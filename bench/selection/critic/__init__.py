"""The critic: how likely is it that a candidate keeps the meaning, and is grammatical?

It shares no model with the judge, and only the rule for a trivial change. `benchmarks/critic.py`
fits its weights.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING

from bench.core.hardware import exact_hardware
from bench.core.storage import hash_json
from bench.core.text import tidy
from bench.english.formatting import typed_like
from bench.english.rewording import is_reworded
from bench.selection.critic.rules import (
    broken_rule,
    is_reframed_request,
    keeps_rules_of_any_language,
)

if TYPE_CHECKING:
    from bench.selection.critic.readers import Evidence, Readers

Pair = tuple[str, str]  # A source, then a candidate.

LANGUAGE = "en"
MODELS = (
    "sentence-transformers/all-mpnet-base-v2",
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    "cross-encoder/nli-MiniLM2-L6-H768",
)
# Two logistic regressions on what the readers see. The second is for a fluent candidate.
FLUENT = {"bias": 3.763, "added_surprise": -0.101, "added_surprise_a_token": -2.667}
EQUAL = {
    "bias": -2.931,
    "closeness": 0.575,
    "entailed": 0.13,
    "entails": 0.41,
    "lost_detail": -0.107,
    "is_request": 2.35,  # A request is short and stock, so a few polite words move all the rest.
}
LIMIT = 0.3  # Of a passing candidate's soundness. Higher limits mostly lost good ones.
REVISION = 3  # Raise it whenever a change to the code changes a verdict.
_EARLIER_SIGNATURES = {1: "5ede0f148d45", 2: "b54a1426c527"}  # Run folders hold them.


def signature(revision: int) -> str:
    """Choices that are stored under it are not made again. The models count by name."""
    own = hash_json([revision, MODELS, FLUENT, EQUAL, LIMIT])[:12]
    return _EARLIER_SIGNATURES.get(revision, own)


def revision_of(chosen_by: str | None) -> int | None:
    """From a stored signature. None for a critic that was never released."""
    return next((r for r in range(1, REVISION + 1) if signature(r) == chosen_by), None)


def keeps_the_rules(source: str, candidate: str, lang: str = LANGUAGE) -> bool:
    if not is_reworded(candidate, source):
        return False
    if lang != LANGUAGE:
        return keeps_rules_of_any_language(candidate, source, lang)
    return not broken_rule(candidate, source)


def reframings(source: str, candidates: Sequence[str]) -> Iterator[int]:
    """The ranks of those that put a request in another way, and change nothing else.

    "Can you send it?" is no real rewording of "Send it", but a set of intents wants it.
    """
    return (rank for rank, text in enumerate(candidates) if is_reframed_request(text, source))


def soundness(pairs: Sequence[Pair], device: str) -> list[float]:
    """For each, the probability that a careful reader would take it as it is."""
    if not pairs:
        return []
    seen = evidence(pairs, device)
    return [_chance(FLUENT, each) * _chance(EQUAL, each) if each else 0.0 for each in seen]


def evidence(pairs: Sequence[Pair], device: str) -> list[Evidence | None]:
    """A source's lower case, or its spaces before commas, would pass for details that are lost."""
    tidied = ((tidy(source), tidy(text)) for source, text in pairs)
    return load_readers(device).evidence([(typed_like(s, text), text) for s, text in tidied])


def _chance(weights: Mapping[str, float], seen: Evidence) -> float:
    log_odds = sum(weight * seen[name] for name, weight in weights.items())
    return (1 + math.tanh(log_odds / 2)) / 2


@cache
def load_readers(device: str) -> Readers:
    from bench.selection.critic.readers import Readers

    return Readers(*MODELS, exact_hardware(device))
