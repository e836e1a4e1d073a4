"""Picking one output from ranked candidates: the top one, or the best that is novel or sound."""

from collections.abc import Mapping, Sequence

from bench.core.errors import BenchError
from bench.core.progress import progress
from bench.data import Example
from bench.metrics.base import Conditions
from bench.selection import critic
from bench.selection.base import CHECKED, TOP, Selection
from bench.selection.novelty import NoveltyChooser, source_overlap
from bench.selection.policy import Policy, acceptable, offers

__all__ = [
    "CHECKED",
    "TOP",
    "Selection",
    "default_selections",
    "select",
    "selection_names",
    "source_overlap",
]

Choices = Mapping[int, int | None]  # By example, the rank of a candidate.

_USUAL = (TOP, "30", "45")
_DEFAULT_CONDITIONS = Conditions()
_SOURCES_AT_ONCE = 50


def default_selections(needs_critic: bool, lang: str) -> list[str]:
    return [*_USUAL, CHECKED] if needs_critic and lang == critic.LANGUAGE else list(_USUAL)


def selection_names(selections: Sequence[str | int]) -> list[str]:
    names = list(dict.fromkeys(map(str, selections)))
    valid = {TOP, CHECKED, *map(str, range(101))}
    if not names or not valid.issuperset(names):
        raise BenchError(
            f"selections takes 'top', 'checked' and novelties from 0 to 100; got {names}."
        )
    return names


def select(
    names: Sequence[str],
    candidates: Sequence[Sequence[str]],
    examples: Sequence[Example],
    conditions: Conditions = _DEFAULT_CONDITIONS,
    checked_before: Mapping[int, Choices] | None = None,
    least_soundness: float | None = None,
) -> list[Selection]:
    """References play no part. `checked_before` has the critic's choices, by its revision.

    `least_soundness` is the system's own, if it has one. A miss then takes its last candidate.
    """
    top = Selection(TOP, [0 if texts else None for texts in candidates])
    by_novelty = NoveltyChooser(candidates, examples, conditions)
    chosen = {TOP: top}
    if CHECKED in names:
        chosen[CHECKED] = _checked(
            candidates, examples, conditions, checked_before or {}, least_soundness
        )
    return [chosen.get(name) or by_novelty.reaching(name) for name in names]


def _checked(
    candidates: Sequence[Sequence[str]],
    examples: Sequence[Example],
    conditions: Conditions,
    before: Mapping[int, Choices],
    own_limit: float | None,
) -> Selection:
    """An earlier revision's choices are taken only if they are whole, so that none are mixed."""
    limit = critic.LIMIT if own_limit is None else own_limit
    policy = Policy(
        critic=True, least_soundness=limit, device=conditions.device, lang=conditions.lang
    )
    everything = range(len(examples))
    whole = [revision for revision, made in before.items() if all(i in made for i in everything)]
    revision = max(whole, default=critic.REVISION)
    choices = dict(before.get(revision, {}))
    new = [index for index in everything if index not in choices]
    parts = [
        new[start : start + _SOURCES_AT_ONCE] for start in range(0, len(new), _SOURCES_AT_ONCE)
    ]
    with progress("critic", len(parts), transient=True) as advance:
        for part in parts:
            offered = [offers(examples[i].source, candidates[i]) for i in part]
            taken = acceptable(offered, policy)
            choices |= zip(part, (offer.rank if offer else None for offer in taken), strict=True)
            advance()
    if own_limit is not None:
        missed = [index for index in new if choices[index] is None and candidates[index]]
        choices |= {index: len(candidates[index]) - 1 for index in missed}
    in_order = [choices[index] for index in everything]
    return Selection(CHECKED, in_order, chosen_by=critic.signature(revision))
