"""Stored scores that today's code would not give. They are shown apart, and never ranked."""

from collections.abc import Iterable
from functools import cache
from typing import Any

from bench.metrics.base import RULES_MARK
from bench.metrics.names import metric_classes, metric_of
from bench.run_folder import RunFolder

OLD = "@old"  # It ends the name under which such a score is shown.
RESCORE = "`python -m bench report rescore=true`"


def is_old(score: dict[str, Any]) -> bool:
    """Whether its metric has been revised since, or the rules that all metrics share."""
    variant = str(score["variant"])
    package = (score.get("metric") or {}).get("class", "bench").partition(".")[0]
    latest = _our_revisions().get(variant.partition("|")[0], 0) if package == "bench" else 0
    return not variant.endswith(RULES_MARK) or int(score["revision"]) < latest


def old_columns(summary: dict[str, Any]) -> list[str]:
    return [column for column, score in summary["metrics"].items() if is_old(score)]


def has_old_scores(folder: RunFolder) -> bool:
    return any(old_columns(summary) for _, summary in folder.read_scores())


def how_to_renew(columns: Iterable[str]) -> str:
    return f"old scores of {names_of(columns)}, which {RESCORE} makes anew"


def names_of(columns: Iterable[str]) -> str:
    return ", ".join(dict.fromkeys(map(metric_of, columns)))


@cache
def _our_revisions() -> dict[str, int]:
    ours = (kind for kind in metric_classes() if kind.__module__.startswith("bench."))
    return {kind.__name__: kind.revision for kind in ours}
