"""What the page opens on: the verdicts of the experiments that set two systems side by side."""

import base64
from collections.abc import Iterator, Sequence
from html import escape
from pathlib import Path

import yaml

from bench.core.stored import passing_over
from bench.report.listed import LeaderboardRow
from bench.report.rows import StoredRow
from bench.report.tables import sections_of
from bench.report.tables.verdict import verdict
from bench.store.table_plan import PLAN, PlannedRow, PlannedRun, PlannedTable, TablePlan

_EXPERIMENT = Path(__file__).parents[2] / "conf/experiment/verdict.yaml"


def verdicts_as_html(root: Path, rows: Sequence[LeaderboardRow]) -> str:
    plans, parts = [], []
    for path in sorted(root.glob(f"tables/*/{PLAN}")):
        with passing_over(f"The page lacks any verdict of {path.parent}"):
            plans.append(TablePlan.load(path.parent))
    if not any(plan.name == _EXPERIMENT.stem for plan in plans):
        published = [row.stored for row in rows if row.stored.publication and not row.is_outdated]
        plans.insert(0, _plan_of_published(published))
    for plan in (each for each in plans if each.versus and each.tables):
        with passing_over(f"The page lacks the verdict of {plan.name}"):
            parts += list(_as_html(root, plan))
    return "\n".join(parts)


def _plan_of_published(published: Sequence[StoredRow]) -> TablePlan:
    """The suite's own verdict, on those of its tasks whose rows are unpacked here."""
    experiment, tables = yaml.safe_load(_EXPERIMENT.read_bytes()), []
    for name, table in experiment["tables"].items():
        rows = []
        for system, row in experiment["rows"].items():
            selections, n = list(map(str, row["selections"])), table["limit"]
            places = [
                each.folder.place
                for each in published
                if (each.identity.task, each.identity.system, each.n) == (table["task"], system, n)
                if each.selection in selections and {*table["metrics"]} <= {*each.summary.metrics}
            ]
            if len(places) == len(selections) and len(set(places)) == 1:
                run = PlannedRun(places[0], n, selections, table["metrics"])
                rows.append(PlannedRow(system, "", [run]))
        if {*experiment["versus"]} <= {row.name for row in rows}:
            tables.append(PlannedTable(name, rows, pool=table.get("pool", "")))
    return TablePlan(_EXPERIMENT.stem, experiment["title"], tables, versus=experiment["versus"])


def _as_html(root: Path, plan: TablePlan) -> Iterator[str]:
    from bench.report.tables.figure import verdict_figure  # Matplotlib is slow to import.

    found = verdict(plan, sections_of(root, plan))
    yield f'<section class="verdict"><h2>{escape(plan.title)}</h2><ul>'
    yield from (f"<li>{escape(sentence)}</li>" for sentence in found.sentences)
    yield "</ul><details><summary>The figure, and how novelty is made equal</summary>"
    if found.matches:
        figure = base64.b64encode(verdict_figure(found.matches).encode()).decode()
        source = f"data:image/svg+xml;base64,{figure}"
        yield f'<img src="{source}" alt="quality and meaning against novelty">'
    notes = [note for note in found.section.notes if note not in found.sentences]
    yield from (f"<p>{escape(note)}</p>" for note in notes)
    yield f"<p>The whole table: <code>python -m bench experiment={escape(plan.name)}</code></p>"
    yield "</details></section>"
