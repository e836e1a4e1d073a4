"""The pairs that a pass mark is held to: equal ones should pass, and different ones should not."""

from collections.abc import Sequence

from sacrebleu import CHRF

from bench.data.judgements import Rated, sample

#: Whether each group should pass.
SHOULD_PASS = {"equal": True, "bold": True, "different": False, "close": False}


def pass_groups(
    rows: Sequence[Rated], equal_from: float, size: int | None
) -> dict[str, list[Rated]]:
    """At most `size` of each.

    The bold are the quarter of the equal pairs with the lowest chrF, and the close are the quarter
    of the different pairs with the highest.
    """
    chrf = CHRF().sentence_score
    by_overlap = sorted(sample(rows, None), key=lambda r: chrf(r.outputs[0], [r.source]).score)
    equal = [row for row in by_overlap if row.rating >= equal_from]
    different = [row for row in reversed(by_overlap) if row.rating <= 0.5]
    groups = (equal, equal[: len(equal) // 4], different, different[: len(different) // 4])
    return {name: sample(group, size) for name, group in zip(SHOULD_PASS, groups, strict=True)}
