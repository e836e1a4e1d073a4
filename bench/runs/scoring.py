"""From stored candidates to scored rows, one for each selection."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import partial
from typing import Any

import numpy as np

from bench.checks import dismissed_kinds
from bench.core.errors import BenchError, require_bool
from bench.core.storage import hash_json
from bench.core.text import lacks_spaces
from bench.data import Example
from bench.data.base import INFILLING, Doubt, Split
from bench.metrics import Metric
from bench.metrics.base import RULES, Conditions, Floats
from bench.metrics.bootstrap import confidence_interval
from bench.run_folder import Record, RunFolder, scored_outputs
from bench.runs.doubts import as_stored, find_doubts, report_doubts
from bench.selection import (
    CHECKED,
    TOP,
    Selection,
    critic,
    default_selections,
    select,
    selection_names,
)

_ENOUGH_TO_TELL = 200
MISSED = "missed, as no candidate passed the critic"


@dataclass(frozen=True)
class Author:
    """What a row says of the system that made its outputs."""

    name: str
    ranked: bool
    remarks: dict[str, int] = field(default_factory=dict)
    is_control: bool = False  # Its outputs are odd on purpose.
    doubts: Sequence[Doubt] = ()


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
    warnings: list[str] = field(default_factory=list)  # Of the checks, unless dismissed.

    @property
    def empty(self) -> int:
        """Blank outputs, those of failed examples included."""
        return sum(not output.strip() for output in self.outputs)


class Scorer:
    """The selections and metrics of one command."""

    def __init__(
        self,
        lang: str,
        kind: str,
        metrics: Sequence[Metric],
        selections: Sequence[str | int] | None,
        normalize: bool,
        device: str,
        dismiss: Sequence[str] | None = None,
        needs_critic: bool = False,
    ) -> None:
        self.conditions = Conditions(lang, require_bool("normalize", normalize), device)
        self.metrics = [metric.under(lang, normalize, device) for metric in metrics]
        usual = default_selections(needs_critic, lang)
        self.selections = usual if selections is None else selection_names(selections)
        if kind == INFILLING and (unfit := [m.name for m in metrics if m.needs_paraphrases]):
            raise BenchError(f"{unfit[0]} judges paraphrases, and this task is infilling.")
        if kind == INFILLING:  # Novelty against the observations means nothing.
            self.selections = [TOP]
        self._dismiss = None if dismiss is None else dismissed_kinds(dismiss)

    def check(self, author: Author, examples: Sequence[Example]) -> None:
        columns = [metric.column for metric in self.metrics]
        if len(set(columns)) < len(columns):
            raise BenchError(f"Two metrics would share a column: {', '.join(columns)}.")
        if lacks_spaces(example.source for example in examples[:_ENOUGH_TO_TELL]):
            self._refuse_word_metrics(author)
        if author.ranked and CHECKED in self.selections and self.conditions.lang != critic.LANGUAGE:
            raise BenchError(
                f"The critic reads English, and the task's language is '{self.conditions.lang}'. "
                "Leave checked out of selections."
            )
        for metric in self.metrics:
            if metric.needs_candidates and not author.ranked:
                raise BenchError(
                    f"{metric.name} needs several candidates; '{author.name}' gives one."
                )
            metric.check(examples)

    def score_and_store(
        self,
        author: Author,
        records: Mapping[int, Record],
        examples: Sequence[Example],
        split: Split,
        folder: RunFolder,
    ) -> list[Row]:
        candidates = [records[index].texts for index in range(len(examples))]
        best = None if author.is_control else [texts[0] if texts else "" for texts in candidates]
        doubts = [*split.doubts, *author.doubts]
        doubts += find_doubts(best, examples, split, self.conditions)
        names, rows = self.selections if author.ranked else [TOP], list[Row]()
        before = _checked_before(records, folder) if CHECKED in names else {}
        for selection in select(names, candidates, examples, self.conditions, before):
            row = _unscored_row(author, selection, candidates)
            old = folder.read_rows("scores", len(examples)).get(selection.key, {})
            old = old if old.get("outputs_sha256") == hash_json(row.outputs) else {}
            dismissed = old.get("dismissed", []) if self._dismiss is None else self._dismiss
            row.warnings.extend(rows[0].warnings if rows else report_doubts(doubts, dismissed))
            store = partial(_store, row, selection, as_stored(doubts, dismissed), folder)
            unsaved: list[tuple[Metric, Floats]] = []
            if selection.chosen_by:  # The critic is costly too.
                store(unsaved)
            for metric in self.metrics:
                statistics = measure_stored(metric, row.outputs, examples, records, folder)
                row.scores[metric.column] = summarise(metric, statistics)
                unsaved.append((metric, statistics))
                if metric.costly:  # So that a kill does not lose it.
                    store(unsaved)
                    unsaved = []
            store(unsaved)
            rows.append(row)
        return rows

    def _refuse_word_metrics(self, author: Author) -> None:
        if names := [metric.name for metric in self.metrics if metric.splits_at_spaces]:
            raise BenchError(
                f"These texts have no spaces between their words, which {', '.join(names)} would "
                "need. Cut the texts into words, or use chrf, or BLEU with a tokenizer for them: "
                "'metrics=[bleu,chrf]' metric.bleu.tokenize=zh (or char)."
            )
        if author.ranked and self.selections != [TOP]:
            raise BenchError("Novelty needs spaces between words. Set selections=top for these.")


def _unscored_row(author: Author, selection: Selection, candidates: list[list[str]]) -> Row:
    failed = sum(not texts for texts in candidates)
    missed = selection.choices.count(None) - failed
    return Row(
        system=f"{author.name}@{selection.name}" if author.ranked else author.name,
        outputs=selection.outputs(candidates),
        scores={},
        failed=failed,
        tau=selection.tau,
        reached=selection.reached,
        selection=selection.key,
        remarks=author.remarks | ({MISSED: missed} if missed else {}),
    )


def _checked_before(records: Mapping[int, Record], folder: RunFolder) -> dict[int, int | None]:
    """What this critic has chosen in earlier commands, under any limit."""
    choices: dict[int, int | None] = {}
    for n in folder.scored_sizes():
        row = folder.read_rows("statistics", n).get(CHECKED, {})
        if row.get("chosen_by") == critic.signature() and scored_outputs(records, row):
            choices |= enumerate(row["choices"])
    return choices


def measure_stored(
    metric: Metric,
    outputs: list[str],
    examples: Sequence[Example],
    records: Mapping[int, Record],
    folder: RunFolder,
) -> Floats:
    """The statistics of outputs that were chosen from the folder's `records`."""
    texts = _texts_to_score(metric, outputs, records)
    if metric.costly:
        return _measure_costly(metric, texts, examples, records, folder)
    return metric.measure(texts, examples)


def _measure_costly(
    metric: Metric,
    texts: list[str],
    examples: Sequence[Example],
    records: Mapping[int, Record],
    folder: RunFolder,
) -> Floats:
    """Only what no earlier command has measured, under any selection or limit."""
    known: dict[int, list[float]] = {}
    column, signature = metric.column, metric.signature
    for n in [len(texts)] if metric.depends_on_sample else folder.scored_sizes():
        for row in folder.read_rows("statistics", n).values():
            if row.get("signatures", {}).get(column) != signature or column not in row["metrics"]:
                continue
            theirs = _texts_to_score(metric, scored_outputs(records, row), records)
            old = set(row.get("old", {}).get(column, []))
            if (theirs == texts and not old) or not metric.depends_on_sample:
                pairs = enumerate(zip(theirs, texts, strict=False))
                known |= {
                    i: row["metrics"][column][i] for i, (a, b) in pairs if a == b and i not in old
                }
    if new := [index for index in range(len(texts)) if index not in known]:
        measure = metric.working_in(folder.path).measure
        measured = measure([texts[i] for i in new], [examples[i] for i in new])
        known |= zip(new, measured.tolist(), strict=True)
    return np.array([known[index] for index in range(len(texts))], np.float64)


def _texts_to_score(metric: Metric, outputs: list[str], records: Mapping[int, Record]) -> list[str]:
    candidates = [records[index].texts for index in range(len(outputs))]
    return list(metric.texts_to_score(outputs, candidates))


def summarise(metric: Metric, statistics: Floats) -> Score:
    totals = statistics.sum(0)
    value = float(metric.aggregate(totals, len(statistics)))
    remarks = {what: count for what, count in metric.remarks(totals).items() if count}
    return Score(value, *confidence_interval(metric, statistics), metric.signature, remarks)


def _store(
    row: Row,
    selection: Selection,
    warnings: dict[str, Any],
    folder: RunFolder,
    statistics: list[tuple[Metric, Floats]],
) -> None:
    n = len(row.outputs)
    shared = {
        "system": row.system,
        "n": n,
        "outputs_sha256": hash_json(row.outputs),
        "rules": RULES,
    }
    shared |= {"chosen_by": selection.chosen_by} if selection.chosen_by else {}
    per_example = shared | {
        "choices": selection.choices,
        "fallbacks": selection.fallbacks,
        "metrics": {metric.column: rows.tolist() for metric, rows in statistics},
        "signatures": {metric.column: metric.signature for metric, _ in statistics},
    }
    summary = (
        shared
        | warnings
        | {
            "failed": row.failed,
            "empty": row.empty,
            "remarks": row.remarks,
            "tau": row.tau,
            "normalized": selection.normalized,
            "reached": row.reached,
            "fallbacks": len(selection.fallbacks),
            "metrics": {
                metric.column: stored_score(metric, row.scores[metric.column])
                for metric, _ in statistics
            },
        }
    )
    # Scores last, so that every stored score has its statistics.
    folder.merge("statistics", n, {selection.key: per_example})
    folder.merge("scores", n, {selection.key: summary})


def stored_score(metric: Metric, score: Score) -> dict[str, Any]:
    """With what a report needs to tell variants apart, and to aggregate the statistics again."""
    kind = type(metric)
    recipe = {
        "class": f"{kind.__module__}.{kind.__qualname__}",
        "settings": metric.settings,
        "is_mean": kind.aggregate is Metric.aggregate,
        "depends_on_sample": metric.depends_on_sample,
        "higher_is_better": metric.higher_is_better,
    }
    return asdict(score) | {
        "variant": metric.variant,
        "revision": metric.revision,
        "metric": recipe,
    }
