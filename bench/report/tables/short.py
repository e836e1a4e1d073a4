"""A table for a paper: one row for each system, and two controls. No score has a say in which."""

from collections import defaultdict
from dataclasses import replace

from bench.report.tables.building import mark_best
from bench.report.tables.layout import CONTROL, Line, Section
from bench.store.table_plan import Latex

# What metrics of overlap give for nothing, and what `quality` gives without a model.
_TELLING_CONTROLS = ("copy", "script")


def shorten(section: Section, latex: Latex) -> Section:
    by_system: dict[tuple[str, str], list[Line]] = defaultdict(list)
    for line in section.lines:
        by_system[line.kind, line.system].append(line)
    controls = [name for kind, name in by_system if kind == CONTROL]
    usual = sorted(controls, key=lambda name: name not in _TELLING_CONTROLS)[:2]
    left_out = set(controls).difference(usual if latex.controls is None else latex.controls)
    lines = [
        next((line for line in rows if line.selection == latex.selection), rows[0])
        for (kind, name), rows in by_system.items()
        if kind != CONTROL or name not in left_out
    ]
    notes = []
    if any(rows[1:] for rows in by_system.values()):
        notes.append(
            f"A system with several selections is shown at @{latex.selection}, or else at the "
            "first that the experiment lists, whatever its scores."
        )
    if left_out:
        notes.append(f"Controls shown: {len(controls) - len(left_out)} of {len(controls)}.")
    lines = [replace(x, cells={k: replace(cell) for k, cell in x.cells.items()}) for x in lines]
    for column, higher in section.columns.items():
        mark_best([line.cells[column] for line in lines if column in line.cells], higher)
    return replace(section, lines=lines, choice=" ".join(notes))
