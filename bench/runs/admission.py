"""Whether outputs may be scored: the doubts about them and their task, and which are dismissed."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from bench.checks import Refused, check_outputs, check_references, dismissed_kinds, refuse_if_sure
from bench.data import Example
from bench.data.base import Doubt, Split
from bench.metrics.base import Conditions
from bench.store.folder import RunFolder


@dataclass(frozen=True)
class Author:
    """What a row says of the system that made its outputs."""

    name: str
    ranked: bool
    remarks: dict[str, int] = field(default_factory=dict)
    is_control: bool = False  # Its outputs are odd on purpose.
    doubts: Sequence[Doubt] = ()
    is_generated: bool = False  # By a system in this run, and not read from a file or a list.
    is_ours: bool = False  # Its outputs are what it wrote, so they are never refused.
    other_fields: Sequence[str] = ()  # Of its file, if they hold texts too.


class Admission:
    def __init__(self, conditions: Conditions, dismiss: Sequence[str] | None) -> None:
        self._conditions = conditions
        self._dismiss = None if dismiss is None else dismissed_kinds(dismiss)
        self._of_task: list[Doubt] | None = None

    def task_doubts(self, examples: Sequence[Example], split: Split) -> list[Doubt]:
        """They need no outputs, so a run asks before it generates. They are found once."""
        if self._of_task is None:
            references = [] if split.is_fixed else [example.references for example in examples]
            self._of_task = [*split.doubts, *check_references(references, split)]
        return self._of_task

    def find_doubts(
        self, author: Author, outputs: Sequence[str], examples: Sequence[Example], split: Split
    ) -> list[Doubt]:
        doubts = [*self.task_doubts(examples, split), *author.doubts]
        checked = check_outputs(
            outputs, examples, split, self._conditions.words, author.is_generated
        )
        for doubt in () if author.is_control else checked:
            is_asked_for = doubt.kind == "formatting" and not self._conditions.normalize
            if author.is_ours or is_asked_for:
                doubt = doubt._replace(is_sure=False)
            if author.other_fields and doubt.kind in ("gold", "order"):
                settings = " or ".join(f"system.field={name}" for name in author.other_fields[:3])
                advice = f"{doubt.advice} The file has other texts, which {settings} reads."
                doubt = doubt._replace(advice=advice)
            doubts.append(doubt)
        return doubts

    def admit(self, doubts: list[Doubt], name: str, n: int, folder: RunFolder) -> list[str]:
        """The kinds that are dismissed. If it refuses, rows that were stored get the reasons."""
        stored = folder.read_scores(n)
        remembered = {kind for row in stored.values() for kind in row.dismissed}
        dismissed = sorted(remembered if self._dismiss is None else self._dismiss)
        try:
            refuse_if_sure(doubts, dismissed, name)
        except Refused:
            found = [(doubt.kind, doubt.summary) for doubt in doubts]
            for key, row in stored.items():
                warnings = list(dict.fromkeys([*row.warnings, *found]))
                folder.add_rows(n, {key: row.but(warnings=warnings, dismissed=dismissed)}, {})
            raise
        return dismissed
