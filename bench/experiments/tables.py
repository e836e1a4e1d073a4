"""From how an experiment's jobs ended to the plan of its tables."""

from collections.abc import Mapping, Sequence

from bench.experiments.file import Experiment
from bench.runs.outcomes import Outcome
from bench.store.table_plan import SKIP_PREFIX, Latex, PlannedRow, PlannedTable, TablePlan

BySeed = Sequence[Sequence[Outcome]]  # A seed has one outcome for each of its shards.


def table_plan(
    name: str, experiment: Experiment, outcomes: Mapping[tuple[str, str], BySeed]
) -> TablePlan:
    """`outcomes` are by table and row."""
    tables = []
    for key, table in experiment.tables.items():
        listed = experiment.rows_of(key).items()
        rows = [_planned_row(label, row.model, outcomes[key, label]) for label, row in listed]
        shown = table.model_dump(include={"blank", "paper", "thresholds", "note", "title", "pool"})
        tables.append(PlannedTable(key, rows, **shown))
    latex = Latex(**experiment.latex.model_dump())
    title, (across, spanned) = experiment.title or name, experiment.summary()
    return TablePlan(
        name, title, tables, across, across_tables=spanned, latex=latex, versus=experiment.versus
    )


def _planned_row(name: str, model: str, by_seed: BySeed) -> PlannedRow:
    runs, problems = [], []
    for shards in by_seed:
        if run := next((each.run for each in shards if each.run), None):  # The last to end has it.
            runs.append(run)
        elif reason := next((each.skipped for each in shards if each.skipped), None):
            problems.append(SKIP_PREFIX + reason)
        else:
            has_failed = any(each.failure for each in shards)
            problems.append("a job failed" if has_failed else "it awaits other shards")
    return PlannedRow(name, model, runs, list(dict.fromkeys(problems)))
