"""`scores/n<N>.json` and `statistics/n<N>.json`: a row for each selection."""

import re
from collections.abc import Collection, Iterable, Mapping
from functools import cache
from typing import Annotated, Any, ClassVar, Self

from pydantic import Field, model_validator

from bench.core.component import subclasses
from bench.core.own_code import is_shipped
from bench.core.storage import hash_json
from bench.core.stored import Stored
from bench.metrics import Metric
from bench.metrics.base import RULES_MARK
from bench.metrics.names import metric_of
from bench.store.records import Record

OLD = "@old"  # It ends the name under which an old score is shown.


class StoredMetric(Stored):
    """What a report needs to aggregate a score's statistics again."""

    kind: Annotated[str, Field(alias="class")]
    settings: dict[str, Any]
    is_mean: bool
    depends_on_sample: bool = False
    higher_is_better: bool | None = None


class StoredScore(Stored):
    value: float
    low: float
    high: float
    signature: str
    remarks: dict[str, int | float] = Field(default={})
    variant: str
    revision: int | float
    metric: StoredMetric | None = None

    @property
    def is_old(self) -> bool:
        """Whether its metric has been revised since, or the rules that all metrics share."""
        is_ours = not self.metric or self.metric.kind.startswith("bench.")
        latest = _our_revisions().get(self.variant.partition("|")[0], 0) if is_ours else 0
        return not self.variant.endswith(RULES_MARK) or self.revision < latest

    def is_by(self, metric: Metric) -> bool:
        """Whether the metric's code is as it was, as far as the score tells."""
        code = re.search(r"\|revision:[^|]*\|code:([^|]*)", self.variant)
        return self.revision == metric.revision and (not code or code[1] == metric.code_hash)

    @property
    def higher_is_better(self) -> bool | None:
        """An old score has no direction, so it is never ranked or set in bold."""
        return self.metric.higher_is_better if self.metric and not self.is_old else None


class Row(Stored):
    #: The fields that have an entry for each column.
    by_column: ClassVar[tuple[str, ...]] = ("metrics",)

    system: str  # With its selection, if the system ranks: "rd@30".
    n: Annotated[int, Field(ge=1)]
    outputs_sha256: str
    rules: int | None = None  # None for the first.
    chosen_by: str | None = None  # The signature of the critic, if it chose.
    metrics: dict[str, Any]

    def only(self, columns: Collection[str]) -> Self:
        return self.but(**{name: self._entries(name, columns) for name in self._stored_by_column()})

    def after(self, replaced: Self | None) -> Self:
        """With the other columns of the row that it replaces, if that has the very same outputs."""
        if replaced is None or replaced.outputs_sha256 != self.outputs_sha256:
            return self
        others = replaced.metrics.keys() - self.metrics.keys()
        joined = {
            name: replaced._entries(name, {*others, *getattr(self, name)}) | getattr(self, name)
            for name in replaced._stored_by_column()
        }
        return self.but(**joined)

    def _stored_by_column(self) -> list[str]:
        return [name for name in self.by_column if name in self.model_fields_set]

    def _entries(self, name: str, columns: Collection[str]) -> dict[str, Any]:
        return {column: each for column, each in getattr(self, name).items() if column in columns}


class RowSummary(Row):
    metrics: dict[str, StoredScore]
    warnings: list[tuple[str, str]] = Field(default=[])  # Each after its kind.
    dismissed: list[str] = Field(default=[])  # Kinds of warning.
    failed: int
    empty: int = 0
    remarks: dict[str, int | float] = Field(default={})
    tau: float | None
    normalized: bool = False
    reached: bool
    fallbacks: int = 0

    @property
    def open_warnings(self) -> list[str]:
        """A row that has any is not ranked."""
        return [summary for kind, summary in self.warnings if kind not in self.dismissed]

    @property
    def old_columns(self) -> list[str]:
        return [column for column, score in self.metrics.items() if score.is_old]


class RowStatistics(Row):
    by_column = ("metrics", "signatures", "old")

    metrics: dict[str, list[list[float]]]  # [examples, statistics]
    signatures: dict[str, str] = Field(default={})
    old: dict[str, list[int]] = Field(default={})  # The examples that must be measured again.
    choices: list[int | None]  # A candidate's rank for each example; None where there is none.
    fallbacks: list[int] = Field(default=[])

    @model_validator(mode="after")
    def _covers_its_examples(self) -> Self:
        if {len(self.choices), *map(len, self.metrics.values())} != {self.n}:
            raise ValueError(f"it does not cover {self.n} examples")
        if any(len(set(map(len, rows))) > 1 or not rows[0] for rows in self.metrics.values()):
            raise ValueError("some statistics are missing")
        return self

    def outputs(self, records: Mapping[int, Record]) -> list[str]:
        """Those that it was measured on; none if the candidates have changed."""
        outputs = []
        for index, rank in enumerate(self.choices):
            if index not in records:
                return []
            if rank is None:
                outputs.append("")
            elif chosen := records[index].candidates[rank : rank + 1]:
                outputs.append(chosen[0]["text"])
        return outputs if hash_json(outputs) == self.outputs_sha256 else []


def how_to_renew(columns: Iterable[str]) -> str:
    names = ", ".join(dict.fromkeys(map(metric_of, columns)))
    return f"old scores of {names}, which `python -m bench report rescore=true` makes anew"


@cache
def _our_revisions() -> dict[str, int]:
    return {kind.__name__: kind.revision for kind in subclasses(Metric) if is_shipped(kind)}
