"""From a plan and its run folders to a table's cells."""

import logging
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, stdev

import numpy as np
from numpy.typing import NDArray

from bench.core.errors import BenchError
from bench.core.storage import hash_json
from bench.core.stored import Damaged
from bench.metrics import bootstrap
from bench.metrics.base import FOLDED
from bench.metrics.names import metric_of
from bench.report.comparison import MEANING, reaches
from bench.report.notes import NOT_REACHED, Outdated, outdated_runs, row_notes
from bench.report.rows import StoredRow, rows_in
from bench.report.tables.layout import CONTROL, SYSTEM, Cell, Line, Section
from bench.report.tables.papers import add_paper
from bench.store.folder import RunFolder
from bench.store.scores import OLD
from bench.store.study import RatesByRow
from bench.store.table_plan import PlannedRow, PlannedRun, PlannedTable

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Row:
    name: str
    kind: str
    model: str
    seeds: list[StoredRow]  # Empty if it has no scores.
    notes: list[str]

    @property
    def outputs(self) -> list[str]:
        return [each.summary.outputs_sha256 for each in self.seeds]


def build_sections(root: Path, table: PlannedTable, rates: RatesByRow) -> Iterator[Section]:
    """One section; or with thresholds one for each, on the examples where all rows reach it."""
    outdated = outdated_runs(root)
    rows = [row for planned in table.rows for row in _read_rows(root, planned, outdated)]
    stored = [each for row in rows for each in row.seeds]
    if len({(each.identity.data, each.n) for each in stored}) > 1:
        sizes = ", ".join(f"{each.address} (n={each.n})" for each in stored)
        raise BenchError(f"These were not scored on the same examples: {sizes}.")
    columns = dict.fromkeys(c for row in table.rows for run in row.runs for c in run.columns)
    facts = {k: getattr(each.identity, k) for each in stored[:1] for k in ("task", "split", "lang")}
    facts |= {"title": table.title} if table.title else {}
    gates = [column for column in columns if metric_of(column) == MEANING]
    thresholds: Sequence[float | None] = [*table.thresholds] or [None]
    for threshold in thresholds:
        section = Section(table.name, dict(facts), dict.fromkeys(table.blank), [])
        kept = np.ones(stored[0].n if stored else 0, bool)
        if threshold is not None:
            section.facts["threshold"] = str(threshold)
            for each in stored:
                kept &= reaches(*each.measured(gates[0] if gates else MEANING), threshold)
        for row in rows:
            n, seeds = (int(kept.sum()), len(row.seeds)) if row.seeds else (None, None)
            line = Line(row.name, row.kind, row.model, n, seeds, {}, list(row.notes))
            line.selection, line.runs = row.seeds[0].ending[1:] if row.seeds else "", row.seeds
            section.lines.append(line)
        for column in columns:
            if threshold is None or column not in gates:
                for label in sorted({_label(each, column) for each in stored} - {""}) or [column]:
                    _fill(section, column, label, rows, kept)
        if threshold is None:
            _add_ratings(section, rows, rates)
        if table.note:
            section.notes.append(table.note)
        if table.paper:
            add_paper(section, table.paper, threshold)
        yield section


def _read_rows(root: Path, planned: PlannedRow, outdated: Outdated) -> list[_Row]:
    """One for each selection."""
    by_selection: dict[str, list[StoredRow]] = {}
    problems, kind, model = list(planned.problems), SYSTEM, planned.model
    for run in planned.runs:
        try:
            for each in _stored_rows(RunFolder(root / run.folder), run):
                by_selection.setdefault(each.ending, []).append(each)
                kind = CONTROL if each.manifest.control else SYSTEM
                model = each.manifest.model or planned.model
        except Damaged as error:
            log.warning("Left out of the table: %s (%s)", root / run.folder, error)
            problems.append(f"the scores in {run.folder} are gone or damaged")
    if problems and by_selection:
        problems.append(f"seeds with scores: {max(map(len, by_selection.values()))}")
    return [
        _Row(planned.name + ending, kind, model, seeds, problems + _remarks(seeds, outdated))
        for ending, seeds in (by_selection or {"": []}).items()
    ]


def _stored_rows(folder: RunFolder, run: PlannedRun) -> list[StoredRow]:
    scored = {row.selection: row for row in rows_in(folder) if row.n == run.n}
    found = [scored[selection] for selection in run.selections if selection in scored]
    is_whole = all(set(run.columns) <= each.statistics.keys() for each in found)
    if not is_whole or len(found) < len(run.selections):
        raise Damaged("it lacks some of the planned scores")
    return found


def _remarks(seeds: list[StoredRow], outdated: Outdated) -> list[str]:
    remarks = []
    if len(seeds) > 1 and len({each.summary.outputs_sha256 for each in seeds}) == 1:
        seeds, remarks = seeds[:1], ["every seed gave the same outputs"]
    for each in seeds:
        summary = each.summary
        found = [f"{summary.failed} failed"] if summary.failed else []
        if not summary.reached:
            found.append(NOT_REACHED)
        found += row_notes(each, outdated)
        remarks += [f"seed {each.identity.seed}: {r}" if len(seeds) > 1 else r for r in found]
    return remarks


def _label(row: StoredRow, column: str) -> str:
    """Empty if the metric does not suit the row."""
    return row.label(column) if column in row.summary.metrics else ""


def _fill(
    section: Section, column: str, label: str, rows: list[_Row], kept: NDArray[np.bool_]
) -> None:
    """Old scores get a `label` of their own, and no winner. A row with both kinds gets no cell."""
    lines = zip(rows, section.lines, strict=True)
    scored = [(r, line) for r, line in lines if {_label(s, column) for s in r.seeds} == {label}]
    scores = [each.score(column) for row, _ in scored for each in row.seeds]
    is_old, variants = label.endswith(OLD), {score.variant for score in scores}
    if len(variants) > 1 and not is_old:
        raise BenchError(f"The rows hold different variants of {column}; run the experiment again.")
    section.columns[label] = higher = scores[0].higher_is_better if scores else None
    section.is_normalized |= any("|normalize:" in v and f":{FOLDED}|" not in v for v in variants)
    can_test = kept.sum() >= bootstrap.FEWEST_TO_TEST
    for row, line in scored if kept.any() else []:
        measured = [each.measured(column) for each in row.seeds]
        values = [bootstrap.score(metric, statistics[kept]) for metric, statistics in measured]
        if any(map(math.isnan, values)):
            continue
        are_models = len({hash_json(each.identity.settings) for each in row.seeds}) > 1
        stream = int(hash_json(row.outputs), 16) if are_models else None
        samples = bootstrap.over_seeds(measured[0][0], [s[kept] for _, s in measured], stream)
        deviation = stdev(values) if len(set(row.outputs)) > 1 else None
        line.cells[label] = Cell(fmean(values), bootstrap.middle(samples), deviation)
        has_warning = any(each.summary.open_warnings for each in row.seeds)
        if row.kind == SYSTEM and can_test and not has_warning:
            line.cells[label].samples = samples
    mark_best([line.cells[label] for _, line in scored if label in line.cells], higher)


def mark_best(column: Sequence[Cell], higher: bool | None) -> None:
    """The best are those that no other of these cells beats in the paired test."""
    rivals = [(cell, cell.samples) for cell in column if cell.samples is not None]
    for cell, samples in rivals:
        gaps = (
            (bootstrap.gap_between(other.value, cell.value), theirs - samples)
            for other, theirs in rivals
        )
        is_beaten = any(
            (gap > 0) == higher and bootstrap.p_value(gap, resampled) < bootstrap.SIGNIFICANCE
            for gap, resampled in gaps
        )
        cell.is_best = higher is not None and len(rivals) > 1 and not is_beaten


def _add_ratings(section: Section, rows: list[_Row], rates: RatesByRow) -> None:
    """People rate one seed's outputs, and a sample of those."""
    for row, line in zip(rows, section.lines, strict=True):
        for each in row.seeds:
            for rate in rates.get(each.rating_key, []):
                section.columns[rate.column] = True
                if rate.column not in line.cells:
                    line.cells[rate.column] = Cell(rate.value, (rate.low, rate.high))
                    seed = f"seed {each.identity.seed} alone: " if len(row.seeds) > 1 else ""
                    line.notes.append(seed + rate.note)
