"""Running the checks on a row, and keeping what they find beside its scores."""

import logging
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from bench.checks import check_outputs, check_references
from bench.data.base import Doubt, Example, Split
from bench.metrics.base import Conditions

log = logging.getLogger(__name__)


def find_doubts(
    outputs: Sequence[str] | None, examples: Sequence[Example], split: Split, conditions: Conditions
) -> list[Doubt]:
    """With no `outputs`, only the references are checked."""
    references = [] if split.is_fixed else [example.references for example in examples]
    doubts = list(check_references(references, split))
    if outputs is not None:
        doubts += check_outputs(outputs, split, conditions.words)
    return doubts


def report_doubts(doubts: Iterable[Doubt], dismissed: Collection[str]) -> list[str]:
    """Log those that are not dismissed, and return the same sentences."""
    messages = [
        f"{doubt.summary[0].upper()}{doubt.summary[1:]}. {doubt.advice} "
        f"If all is as it should be, set dismiss=[{doubt.kind}]."
        for doubt in doubts
        if doubt.kind not in dismissed
    ]
    for message in messages:
        log.warning("%s", message)
    return messages


def as_stored(doubts: Iterable[Doubt], dismissed: Collection[str]) -> dict[str, Any]:
    """For a row's summary."""
    found = [[doubt.kind, doubt.summary] for doubt in doubts]
    return {"warnings": found, "dismissed": sorted(dismissed)}
