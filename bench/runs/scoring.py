"""From stored candidates to scored rows, one for each selection."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

from bench.data import Example
from bench.metrics import Metric
from bench.metrics.base import Floats
from bench.metrics.bootstrap import confidence_interval
from bench.run_folder import Record, RunFolder
from bench.selection import TOP, Selection, select
from bench.storage import hash_json
from bench.systems import System


@dataclass(frozen=True)
class Score:
    value: float
    low: float  # The 95% bootstrap interval.
    high: float
    signature: str


@dataclass(frozen=True)
class Row:
    system: str  # With its selection, if the system ranks: "rd@30".
    outputs: list[str]
    scores: dict[str, Score]  # By leaderboard column.
    failed: int
    tau: float | None
    reached: bool  # False if no τ gave the novelty that the selection names.


def score_and_store(
    system: System,
    records: Sequence[Record],
    examples: Sequence[Example],
    selections: Sequence[str],
    metrics: Sequence[Metric],
    folder: RunFolder,
) -> list[Row]:
    candidates = [[candidate["text"] for candidate in record.candidates] for record in records]
    rows = []
    for selection in select(selections if system.ranked else [TOP], candidates, examples):
        outputs = selection.outputs(candidates)
        statistics = [(metric, metric.measure(outputs, examples)) for metric in metrics]
        row = Row(
            system=f"{system.name}@{selection.name}" if system.ranked else system.name,
            outputs=outputs,
            scores={metric.column: _score(metric, each) for metric, each in statistics},
            failed=selection.choices.count(None),
            tau=selection.tau,
            reached=selection.reached,
        )
        _store(row, selection, statistics, folder)
        rows.append(row)
    return rows


def _score(metric: Metric, statistics: Floats) -> Score:
    value = float(metric.aggregate(statistics.sum(0), len(statistics)))
    return Score(value, *confidence_interval(metric, statistics), metric.signature)


def _store(
    row: Row, selection: Selection, statistics: list[tuple[Metric, Floats]], folder: RunFolder
) -> None:
    n = len(row.outputs)
    shared = {"system": row.system, "n": n, "outputs_sha256": hash_json(row.outputs)}
    per_example = shared | {
        "choices": selection.choices,
        "fallbacks": selection.fallbacks,
        "metrics": {metric.column: rows.tolist() for metric, rows in statistics},
    }
    summary = shared | {
        "failed": row.failed,
        "tau": row.tau,
        "reached": row.reached,
        "fallbacks": len(selection.fallbacks),
        "metrics": {
            metric.column: asdict(row.scores[metric.column])
            | {"variant": metric.variant, "revision": metric.revision}
            for metric, _ in statistics
        },
    }
    # Scores last, so that every stored score has its statistics.
    folder.merge("statistics", n, {selection.name: per_example})
    folder.merge("scores", n, {selection.name: summary})
