"""From stored candidates to scored rows, one for each selection."""

import logging
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field, replace
from functools import partial

import numpy as np

from bench.checks import report_doubts
from bench.core.errors import BenchError
from bench.core.failures import has_failed
from bench.core.storage import hash_json
from bench.core.text import lacks_spaces
from bench.data import Example
from bench.data.base import INFILLING, Doubt, Split
from bench.metrics import Metric
from bench.metrics.base import RULES, Conditions, Floats
from bench.metrics.bootstrap import confidence_interval
from bench.runs.admission import Admission, Author
from bench.runs.spec import Options
from bench.selection import (
    CHECKED,
    TOP,
    Selection,
    critic,
    default_selections,
    select,
    selection_names,
)
from bench.store.folder import RunFolder
from bench.store.identity import class_path
from bench.store.records import Record
from bench.store.scores import RowStatistics, RowSummary, StoredMetric, StoredScore

log = logging.getLogger(__name__)

_ENOUGH_TO_TELL = 200
MISSED = "missed, as no candidate passed the critic"
COPIED = "copied, as no candidate passed the critic"
BY_RULES_ALONE = "checked by rules alone, as the critic's models read only English"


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
    empty: int = 0  # Blank outputs and placeholders, those of failed examples included.


Columns = dict[str, tuple[Metric, Floats, Score]]  # Each with its statistics.


class Scorer:
    """The selections and metrics of one command."""

    def __init__(
        self,
        lang: str,
        kind: str,
        metrics: Sequence[Metric],
        options: Options,
        needs_critic: bool,
        least_soundness: float | None = None,
    ) -> None:
        self.conditions = Conditions(lang, options.normalize, options.device)
        self.metrics = [metric.under(lang, options.normalize, options.device) for metric in metrics]
        usual = default_selections(needs_critic, lang)
        self.selections = selection_names(options.selections or usual)
        self._kind, self._is_in_sweep = kind, options.is_in_sweep
        if kind == INFILLING:  # Novelty against the observations means nothing.
            self.selections = [TOP]
        self._least_soundness = least_soundness
        if least_soundness is not None:  # The critic's choice is the system's one answer.
            self.selections = [CHECKED]
        self.admission = Admission(self.conditions, options.dismiss)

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
            if not (reason := self._why_unsuited(metric, author, examples)):
                metric.check(examples)
            elif not self._is_in_sweep:
                raise BenchError(reason)

    def score_and_store(
        self,
        author: Author,
        records: Mapping[int, Record],
        examples: Sequence[Example],
        split: Split,
        folder: RunFolder,
    ) -> list[Row]:
        candidates = [records[index].texts for index in range(len(examples))]
        best = [texts[0] if texts else "" for texts in candidates]
        doubts = self.admission.find_doubts(author, best, examples, split)
        dismissed = self.admission.admit(doubts, author.name, len(examples), folder)
        has_several = author.ranked and any(texts[1:] for texts in candidates)
        metrics, left_out = self._suited(replace(author, ranked=has_several), examples)
        author = replace(author, remarks=author.remarks | left_out)
        own_limit, rows = self._least_soundness, list[Row]()
        names = self.selections if author.ranked or own_limit is not None else [TOP]
        before = _checked_before(records, folder) if CHECKED in names else {}
        for selection in select(names, candidates, examples, self.conditions, before, own_limit):
            row = _unscored_row(author, selection, candidates, examples)
            if own_limit is not None:
                row.remarks.update(_remarks_on_own_limit(row, examples, self.conditions.lang))
            summary, statistics = _as_stored(row, selection, doubts)
            summary = summary.but(dismissed=dismissed)
            row.warnings.extend(rows[0].warnings if rows else report_doubts(doubts, dismissed))
            unsaved: Columns = {}
            if selection.chosen_by:  # The critic is costly too.
                store_columns(folder, selection.key, summary, statistics, unsaved)
            measure = partial(
                measure_stored,
                outputs=row.outputs,
                examples=examples,
                records=records,
                folder=folder,
            )
            for metric, measured in measure_each(metrics, measure):
                row.scores[metric.column] = summarise(metric, measured)
                unsaved[metric.column] = metric, measured, row.scores[metric.column]
                if metric.costly:  # So that a kill does not lose it.
                    store_columns(folder, selection.key, summary, statistics, unsaved)
                    unsaved = {}
            store_columns(folder, selection.key, summary, statistics, unsaved)
            rows.append(row)
        return rows

    def _suited(
        self, author: Author, examples: Sequence[Example]
    ) -> tuple[list[Metric], dict[str, int]]:
        """The metrics to score, and a remark on each of the others."""
        suited, remarks = [], {}
        for metric in self.metrics:
            if self._is_in_sweep and (reason := self._why_unsuited(metric, author, examples)):
                cause = re.split(r"[;,]", reason)[0]
                remarks[f"without a score, as {cause}"] = len(examples)
            else:
                suited.append(metric)
        return suited, remarks

    def _why_unsuited(
        self, metric: Metric, author: Author, examples: Sequence[Example]
    ) -> str | None:
        if metric.needs_paraphrases and self._kind == INFILLING:
            return f"{metric.name} judges paraphrases, and this task is infilling."
        if metric.needs_candidates and not author.ranked:
            return f"{metric.name} needs several candidates; '{author.name}' gives one."
        return metric.why_unsuited(examples)

    def _refuse_word_metrics(self, author: Author) -> None:
        if names := [metric.name for metric in self.metrics if metric.splits_at_spaces]:
            raise BenchError(
                f"These texts have no spaces between their words, which {', '.join(names)} would "
                "need. Cut the texts into words, or use chrf, or BLEU with a tokenizer for them: "
                "'metrics=[bleu,chrf]' metric.bleu.tokenize=zh (or char)."
            )
        if author.ranked and self.selections != [TOP]:
            raise BenchError("Novelty needs spaces between words. Set selections=top for these.")


def _unscored_row(
    author: Author, selection: Selection, candidates: list[list[str]], examples: Sequence[Example]
) -> Row:
    outputs = selection.outputs(candidates)
    pairs = zip(outputs, examples, strict=True)
    failed = sum(not texts for texts in candidates)
    missed = selection.choices.count(None) - failed
    return Row(
        system=f"{author.name}@{selection.name}" if author.ranked else author.name,
        outputs=outputs,
        empty=sum(has_failed(text, each.source, each.references) for text, each in pairs),
        scores={},
        failed=failed,
        tau=selection.tau,
        reached=selection.reached,
        selection=selection.key,
        remarks=author.remarks | ({MISSED: missed} if missed else {}),
    )


def _remarks_on_own_limit(row: Row, examples: Sequence[Example], lang: str) -> dict[str, int]:
    copied = sum(text == each.source for text, each in zip(row.outputs, examples, strict=True))
    counts = {COPIED: copied, BY_RULES_ALONE: len(examples) * (lang != critic.LANGUAGE)}
    return {remark: count for remark, count in counts.items() if count}


def _checked_before(
    records: Mapping[int, Record], folder: RunFolder
) -> dict[int, dict[int, int | None]]:
    """What the critic has chosen in earlier commands, under any limit, by its revision.

    Only a published row outlives the revision that chose it.
    """
    choices: dict[int, dict[int, int | None]] = {}
    for n in folder.scored_sizes():
        row = folder.read_statistics(n).get(CHECKED)
        if not (row and (revision := critic.revision_of(row.chosen_by)) and row.outputs(records)):
            continue
        if revision == critic.REVISION or n <= folder.count_published():
            choices.setdefault(revision, {}).update(enumerate(row.choices))
    return choices


def measure_each(
    metrics: Sequence[Metric], measure: Callable[[Metric], Floats]
) -> Iterator[tuple[Metric, Floats]]:
    """In their order. Those that run apart start at once, beside the others."""
    with ThreadPoolExecutor(1) as pool:
        started = [pool.submit(measure, each) if each.runs_apart else None for each in metrics]
        for metric, result in zip(metrics, started, strict=True):
            yield metric, result.result() if result else measure(metric)


def measure_stored(
    metric: Metric,
    outputs: list[str],
    examples: Sequence[Example],
    records: Mapping[int, Record],
    folder: RunFolder,
) -> Floats:
    """The statistics of outputs that were chosen from the folder's `records`.

    A costly metric measures only what no earlier command has, under any selection or limit.
    """
    texts = _texts_to_score(metric, outputs, records)
    if not metric.costly:
        return metric.measure(texts, examples)
    known: dict[int, list[float]] = {}
    column, signature = metric.column, metric.signature
    for n in [len(texts)] if metric.depends_on_sample else folder.scored_sizes():
        for row in folder.read_statistics(n).values():
            if row.signatures.get(column) != signature or column not in row.metrics:
                continue
            theirs = _texts_to_score(metric, row.outputs(records), records)
            old, pairs = set(row.old.get(column, [])), enumerate(zip(theirs, texts, strict=False))
            if (theirs == texts and not old) or not metric.depends_on_sample:
                known |= {
                    i: row.metrics[column][i] for i, (a, b) in pairs if a == b and i not in old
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


def _as_stored(
    row: Row, selection: Selection, doubts: Iterable[Doubt]
) -> tuple[RowSummary, RowStatistics]:
    """Still without any column."""
    shared = {"system": row.system, "n": len(row.outputs), "outputs_sha256": hash_json(row.outputs)}
    shared |= {"rules": RULES, "chosen_by": selection.chosen_by, "metrics": {}}
    summary = shared | {
        "warnings": [(doubt.kind, doubt.summary) for doubt in doubts],
        "failed": row.failed,
        "empty": row.empty,
        "remarks": row.remarks,
        "tau": row.tau,
        "normalized": selection.normalized,
        "reached": row.reached,
        "fallbacks": len(selection.fallbacks),
    }
    statistics = shared | {"choices": selection.choices, "fallbacks": selection.fallbacks}
    return RowSummary.model_validate(summary), RowStatistics.model_validate(statistics)


def store_columns(
    folder: RunFolder, key: str, summary: RowSummary, statistics: RowStatistics, columns: Columns
) -> None:
    """Add them to the row of the selection `key`."""
    scores = {name: _stored_score(metric, score) for name, (metric, _, score) in columns.items()}
    statistics = statistics.only(()).but(
        metrics={name: measured.tolist() for name, (_, measured, _) in columns.items()},
        signatures={name: score.signature for name, score in scores.items()},
    )
    folder.add_rows(summary.n, {key: summary.but(metrics=scores)}, {key: statistics})


def _stored_score(metric: Metric, score: Score) -> StoredScore:
    about = StoredMetric(
        kind=class_path(type(metric)),
        settings=metric.settings,
        is_mean=type(metric).aggregate is Metric.aggregate,
        depends_on_sample=metric.depends_on_sample,
        higher_is_better=metric.higher_is_better,
    )
    return StoredScore(
        **asdict(score), variant=metric.variant, revision=metric.revision, metric=about
    )
