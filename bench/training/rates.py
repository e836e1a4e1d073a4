"""The learning rate's course, for the recipes that adapt a pretrained model."""

_WARM_UP_SHARE = 0.02


def warm_up_and_fall(step: int, steps: int) -> float:
    """The share of the peak rate: a short linear warm-up, then a linear fall to zero."""
    return min(step / max(1.0, _WARM_UP_SHARE * steps), 1 - (step - 1) / steps)
