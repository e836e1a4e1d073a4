"""From stored candidates to scored rows, one for each selection."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from bench.core.errors import BenchError, require_bool
from bench.core.storage import hash_json
from bench.data import Example, Task
from bench.data.base import INFILLING
from bench.metrics import Metric, by_name
from bench.metrics.base import Conditions, Floats
from bench.metrics.bootstrap import confidence_interval
from bench.metrics.formatting import formatting_differences
from bench.run_folder import Record, RunFolder, chosen_outputs
from bench.selection import TOP, Selection, select, selection_names

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Author:
    """What a row says of the system that made its outputs."""

    name: str
    ranked: bool
    remarks: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Score:
    value: float
    low: float  # The 95% bootstrap interval.
    high: float
    signature: str
    remarks: dict[str, int] = field(default_factory=dict)  # Such as the examples that were cut.


@dataclass(frozen=True)
class Row:
    system: str  # With its selection, if the system ranks: "rd@30".
    outputs: list[str]
    scores: dict[str, Score]  # By leaderboard column.
    failed: int
    tau: float | None
    reached: bool  # False if no τ gave the novelty that the selection names.
    selection: str = TOP  # Its key in the run folder.
    remarks: dict[str, int] = field(default_factory=dict)  # The system's, counted.

    @property
    def empty(self) -> int:
        """Blank outputs, those of failed examples included."""
        return sum(not output.strip() for output in self.outputs)


class Scorer:
    """The selections and metrics of one command."""

    def __init__(
        self,
        task: Task,
        metrics: Sequence[Metric] | None,
        selections: Sequence[str | int],
        normalize: bool,
        device: str,
    ) -> None:
        self.conditions = Conditions(task.lang, require_bool("normalize", normalize), device)
        chosen = map(by_name, task.default_metrics()) if metrics is None else metrics
        self.metrics = [metric.under(task.lang, normalize, device) for metric in chosen]
        self.selections = selection_names(selections)
        if task.kind == INFILLING:  # Novelty against the observations means nothing.
            self.selections = [TOP]

    def check(self, system: Author, examples: Sequence[Example]) -> None:
        columns = [metric.column for metric in self.metrics]
        if len(set(columns)) < len(columns):
            raise BenchError(f"Two metrics would share a column: {', '.join(columns)}.")
        for metric in self.metrics:
            if metric.needs_candidates and not system.ranked:
                raise BenchError(
                    f"{metric.name} needs several candidates; '{system.name}' gives one."
                )
            metric.check(examples)

    def score_and_store(
        self,
        system: Author,
        records: Mapping[int, Record],
        examples: Sequence[Example],
        folder: RunFolder,
    ) -> list[Row]:
        candidates = [records[index].texts for index in range(len(examples))]
        names, rows = self.selections if system.ranked else [TOP], []
        for selection in select(names, candidates, examples, self.conditions):
            row = _unscored_row(system, selection, candidates)
            unsaved: list[tuple[Metric, Floats]] = []
            for metric in self.metrics:
                texts = list(metric.texts_to_score(row.outputs, candidates))
                if metric.costly:
                    statistics = _measure_costly(metric, texts, examples, records, folder)
                else:
                    statistics = metric.measure(texts, examples)
                row.scores[metric.column] = _score(metric, statistics)
                unsaved.append((metric, statistics))
                if metric.costly:  # So that a kill does not lose it.
                    _store(row, selection, unsaved, folder)
                    unsaved = []
            _store(row, selection, unsaved, folder)
            rows.append(row)
        if not self.conditions.normalize:
            sources = [example.source for example in examples]
            for difference in formatting_differences(
                rows[0].outputs, sources, self.conditions.lang
            ):
                log.warning("%s That passes for rewording; set normalize=true.", difference)
        return rows


def _unscored_row(system: Author, selection: Selection, candidates: list[list[str]]) -> Row:
    return Row(
        system=f"{system.name}@{selection.name}" if system.ranked else system.name,
        outputs=selection.outputs(candidates),
        scores={},
        failed=selection.choices.count(None),
        tau=selection.tau,
        reached=selection.reached,
        selection=selection.key,
        remarks=dict(system.remarks),
    )


def _measure_costly(
    metric: Metric,
    outputs: list[str],
    examples: Sequence[Example],
    records: Mapping[int, Record],
    folder: RunFolder,
) -> Floats:
    """Only what no earlier command has measured, under any selection or limit."""
    known: dict[int, list[float]] = {}
    for n in [len(outputs)] if metric.depends_on_sample else folder.scored_sizes():
        for row in folder.read_rows("statistics", n).values():
            if row.get("signatures", {}).get(metric.column) != metric.signature:
                continue
            theirs = _scored_outputs(row, records)
            if theirs == outputs or not metric.depends_on_sample:
                pairs = enumerate(zip(theirs, outputs, strict=False))
                known |= {i: row["metrics"][metric.column][i] for i, (a, b) in pairs if a == b}
    if new := [index for index in range(len(outputs)) if index not in known]:
        measured = metric.measure([outputs[i] for i in new], [examples[i] for i in new])
        known |= zip(new, measured.tolist(), strict=True)
    return np.array([known[index] for index in range(len(outputs))], np.float64)


def _scored_outputs(row: dict[str, Any], records: Mapping[int, Record]) -> list[str]:
    """Those that a row of statistics was measured on; none if the candidates have changed."""
    try:
        outputs = chosen_outputs(records, row["choices"])
    except LookupError:
        return []
    return outputs if hash_json(outputs) == row["outputs_sha256"] else []


def _score(metric: Metric, statistics: Floats) -> Score:
    totals = statistics.sum(0)
    value = float(metric.aggregate(totals, len(statistics)))
    remarks = {what: count for what, count in metric.remarks(totals).items() if count}
    return Score(value, *confidence_interval(metric, statistics), metric.signature, remarks)


def _store(
    row: Row, selection: Selection, statistics: list[tuple[Metric, Floats]], folder: RunFolder
) -> None:
    n = len(row.outputs)
    shared = {"system": row.system, "n": n, "outputs_sha256": hash_json(row.outputs)}
    per_example = shared | {
        "choices": selection.choices,
        "fallbacks": selection.fallbacks,
        "metrics": {metric.column: rows.tolist() for metric, rows in statistics},
        "signatures": {metric.column: metric.signature for metric, _ in statistics},
    }
    summary = shared | {
        "failed": row.failed,
        "empty": row.empty,
        "remarks": row.remarks,
        "tau": row.tau,
        "normalized": selection.normalized,
        "reached": row.reached,
        "fallbacks": len(selection.fallbacks),
        "metrics": {
            metric.column: asdict(row.scores[metric.column]) | _provenance(metric)
            for metric, _ in statistics
        },
    }
    # Scores last, so that every stored score has its statistics.
    folder.merge("statistics", n, {selection.key: per_example})
    folder.merge("scores", n, {selection.key: summary})


def _provenance(metric: Metric) -> dict[str, Any]:
    """What a report needs to tell variants apart, and to aggregate the statistics again."""
    kind = type(metric)
    recipe = {
        "class": f"{kind.__module__}.{kind.__qualname__}",
        "settings": metric.settings,
        "is_mean": kind.aggregate is Metric.aggregate,
        "depends_on_sample": metric.depends_on_sample,
        "higher_is_better": metric.higher_is_better,
    }
    return {"variant": metric.variant, "revision": metric.revision, "metric": recipe}
