"""What a selection chose."""

from collections.abc import Sequence
from dataclasses import dataclass

from bench.metrics.base import RAW_SELECTION

TOP, CHECKED = "top", "checked"


@dataclass(frozen=True)
class Selection:
    name: str  # "top", "checked", or the corpus novelty to reach.
    choices: list[int | None]  # A candidate's rank for each example; None where there is none.
    tau: float | None = None
    reached: bool = True
    fallbacks: tuple[int, ...] = ()  # Examples with nothing under τ, given their most novel.
    normalized: bool = False  # Of the texts whose novelty it went by.
    chosen_by: str | None = None  # The signature of the critic, if it chose.

    @property
    def key(self) -> str:
        """In a run folder. `normalize` can change the choices, so it gets a row of its own."""
        is_raw = self.tau is not None and not self.normalized
        return self.name + RAW_SELECTION if is_raw else self.name

    def outputs(self, candidates: Sequence[Sequence[str]]) -> list[str]:
        pairs = zip(candidates, self.choices, strict=True)
        return ["" if choice is None else texts[choice] for texts, choice in pairs]
