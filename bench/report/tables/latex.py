"""A table as LaTeX floats, none of which is wider or taller than a two-column page."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from textwrap import wrap

from bench.report.tables.escaping import escape, prose
from bench.report.tables.formats import caption, heading, legend, marked_name, spell
from bench.report.tables.layout import CONTROL, PAPER, Line, Section
from bench.selection import CHECKED, TOP

SUITE = "paraphrase-bench"
_MOST_COLUMNS = 9
_NAME_WIDTH, _MODEL_WIDTH, _HEADING_WIDTH, _NOTE_WIDTH = 26, 36, 11, 100  # In characters.
# In points, at a type size of 11 on a page with 9 inches of text.
_PAGE, _RULES_AND_GAPS, _LINE, _LINE_AND_INTERVAL = 640, 50, 12, 21
# The note on provenance, or the paragraph of methods, says these once for all rows.
_SAID_ELSEWHERE = re.compile(r"(^|: )(first \d+ )?published$|by revision \d+ of ")


def as_latex(title: str, sections: list[Section], with_models: bool = True) -> str:
    lines = [r"% Needs \usepackage{booktabs,graphicx}."]
    for section in sections:
        sizes = {line.n for line in section.lines if line.cells}
        with_n = len(sizes) > 1 or None in sizes
        about = f"{title}: {caption(section)}"
        about += "." if with_n or not sizes else f", n = {min(filter(None, sizes), default=0):,}."
        label = re.sub(r"[^a-z0-9]+", "-", f"{title} {section.name}".lower()).strip("-")
        label += f"-{section.facts['threshold']}" if "threshold" in section.facts else ""
        ending = rf"\caption{{{prose(about)}}}\label{{tab:{label}}}"
        has_models = with_models and any(line.model for line in section.lines)
        for part in _parts(section, about, has_models):
            lines += [r"\begin{table*}", r"\centering\small\setlength{\tabcolsep}{3.5pt}"]
            lines += _tabular(part, has_models, with_n)
            if part.notes:
                note = prose(" ".join(part.notes))
                lines.append(rf"\par\smallskip\parbox{{\linewidth}}{{\footnotesize {note}}}")
            lines += [ending, r"\end{table*}"]
            ending = rf"\caption{{{prose(about)} Continued.}}"
    return "\n".join(lines) + "\n"


def explain_selections(lines: Sequence[Line]) -> list[str]:
    meanings = {
        TOP: "a system's own first candidate",
        CHECKED: "the best candidate that the suite's critic passes, or else a failure",
    }
    by_novelty = "the best candidates that reach a novelty of N on these sources"
    used = {
        f"@{each if each in meanings else 'N'} takes {meanings.get(each, by_novelty)}": None
        for each in (line.selection for line in lines if line.selection)
    }
    return ["; ".join(used) + "."] if used else []


def _parts(section: Section, about: str, with_models: bool) -> Iterator[Section]:
    """Each with the notes that are to stand under it."""
    columns = list(section.columns.items())
    width = math.ceil(len(columns) / math.ceil(len(columns) / _MOST_COLUMNS)) if columns else 1
    aside = "Controls and rows marked (paper)" if section.source else "Controls"
    general = [*legend(section, aside), *_provenance(section.lines)]
    general += explain_selections(section.lines)
    general += filter(None, [section.choice, *section.notes])
    tallest = max((len(_heading_lines(*column)) for column in columns), default=1)
    room = _PAGE - _RULES_AND_GAPS - _LINE * (tallest + math.ceil(len(about) / _NOTE_WIDTH))
    pages: list[list[Line]] = [[]]
    for line in sorted(section.lines, key=lambda line: (line.kind == PAPER, line.kind == CONTROL)):
        lines = [*pages[-1], line]
        notes = " ".join([*([] if pages[1:] else general), *_row_notes(lines)])
        height = sum(_height(each, with_models) for each in lines)
        if pages[-1] and height + _LINE * math.ceil(len(notes) / _NOTE_WIDTH) > room:
            pages.append([])
        pages[-1].append(line)
    for start in range(0, len(columns) or 1, width):
        for lines in pages:
            shown = dict(columns[start : start + width])
            notes_under = [] if start else [*general, *_row_notes(lines)]
            yield replace(section, columns=shown, lines=lines, notes=notes_under)
            general = []


def _height(line: Line, with_models: bool) -> int:
    model = wrap(line.model, _MODEL_WIDTH) if with_models else []
    has_interval = any(cell.interval for cell in line.cells.values())
    stacked = max(len(wrap(marked_name(line), _NAME_WIDTH)), len(model))
    return max(_LINE * stacked, _LINE_AND_INTERVAL if has_interval else _LINE)


def _tabular(section: Section, with_models: bool, with_n: bool) -> Iterator[str]:
    def row(name: str, model: str, n: str, scores: Sequence[str]) -> str:
        return " & ".join([name, *[model] * with_models, *[n] * with_n, *scores]) + r" \\"

    yield r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
    yield rf"\begin{{tabular}}{{l{'l' * with_models}{'r' * (with_n + len(section.columns))}}}"
    yield r"\toprule"
    headings = [_stack(_heading_lines(*each), "r", "b") for each in section.columns.items()]
    yield row("System", "Model", "n", headings)
    for _, lines in groupby(section.lines, lambda line: line.kind):
        yield r"\midrule"
        for line in lines:
            name = _stack(wrap(marked_name(line), _NAME_WIDTH), "l")
            model = rf"{{\scriptsize {_stack(wrap(line.model, _MODEL_WIDTH), 'l')}}}"
            scores = [_score(line, column) for column in section.columns]
            yield row(name, model, "" if line.n is None else str(line.n), scores)
    yield from (r"\bottomrule", r"\end{tabular}}")


def _heading_lines(column: str, higher_is_better: bool | None) -> list[str]:
    *lines, last = wrap(heading(column, None), _HEADING_WIDTH) or [""]
    return [*lines, last + heading("", higher_is_better)]


def _stack(lines: Sequence[str], side: str, level: str = "t") -> str:
    """Unlike a box of a fixed width, this cannot be overfull."""
    text = r"\\".join(map(escape, lines))
    if len(lines) < 2:
        return text
    return rf"\begin{{tabular}}[{level}]{{@{{}}{side}@{{}}}}{text}\end{{tabular}}"


def _score(line: Line, column: str) -> str:
    if column not in line.cells:
        return "--"
    *texts, is_best = spell(line.cells[column], column)
    score, interval = (escape(text).replace("-", "$-$") for text in texts)
    score = rf"\textbf{{{score}}}" if is_best else score
    stacked = rf"\begin{{tabular}}[t]{{@{{}}r@{{}}}}{score}\\[-.8ex]\scriptsize {interval}"
    return stacked + r"\end{tabular}" if interval else score


def _provenance(lines: Sequence[Line]) -> list[str]:
    ran = [line for line in lines if line.runs]
    ours = [line for line in ran if not line.runs[0].manifest.is_users]
    if not ran:
        return []
    but = ", but for those marked (paper)" if any(line.kind == PAPER for line in lines) else ""
    notes = [f"Scores are computed with {SUITE}{but}."]
    if any(line.kind != CONTROL for line in ours):
        notes.append(
            f"The outputs of {_some_of(ours, ran)} come from that suite, whose models may be "
            "smaller than those of the methods' papers."
        )
    return notes


def _row_notes(lines: Sequence[Line]) -> list[str]:
    """Each once, with the rows that it is true of."""
    by_note, by_rows = defaultdict(list), defaultdict(list)
    for line in lines:
        for note in dict.fromkeys(line.notes):
            if not _SAID_ELSEWHERE.search(note):
                by_note[note.rstrip(".")].append(line)
    for note, some in by_note.items():
        by_rows[_some_of(some, lines)].append(note)
    return [f"For {rows}: {'; '.join(notes)}." for rows, notes in by_rows.items()]


def _some_of(some: Sequence[Line], lines: Sequence[Line]) -> str:
    others = [line.name for line in lines if not any(line is each for each in some)]
    if len(some) <= len(others) + 1:
        return ", ".join(line.name for line in some)
    return f"all rows but {', '.join(others)}" if others else "all rows"
