"""How far raters agree beyond chance."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from statistics import fmean

Answers = Mapping[int, Hashable]  # For one item, by rater.


def kappa(items: Sequence[Answers]) -> tuple[str, float | None]:
    """Cohen's for two raters and Fleiss' for more, on the items that two or more have rated.

    It has no value if there are no such items, or if all answers are the same.
    """
    shared = [item for item in items if len(item) > 1]
    raters = {rater for item in shared for rater in item}
    name = "Cohen's" if len(raters) == 2 else "Fleiss'"
    pooled = Counter(answer for item in shared for answer in item.values())
    if len(pooled) < 2:
        return name, None
    observed = fmean(
        sum(count * (count - 1) for count in Counter(item.values()).values())
        / (len(item) * (len(item) - 1))
        for item in shared
    )
    # Cohen's chance lets each rater have habits of their own.
    one, other = (
        [Counter(i[r] for i in shared) for r in raters] if len(raters) == 2 else [pooled] * 2
    )
    chance = sum(one[answer] * other[answer] for answer in pooled) / (one.total() * other.total())
    return name, (observed - chance) / (1 - chance)
