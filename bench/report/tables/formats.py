"""A table as CSV and Markdown, and the wording that LaTeX shares. A user's text stays text."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from bench.files.table import as_csv, as_text_cell
from bench.metrics.bootstrap import SIGNIFICANCE
from bench.metrics.names import metric_of
from bench.report.tables.layout import CONTROL, P_VALUE, PAPER, TAU, Cell, Line, Section
from bench.store.scores import OLD

_FACTS = ("task", "split", "lang", "threshold")
_HEADINGS = {
    **{name: name.upper() for name in ("sari", "bleu", "bleurt", "meteor", "pted", "ter", "wer")},
    **{
        "bleu2": "BLEU-2",
        "chrf": "chrF",
        "iou": "IoU",
        "terp": "TERp",
        "terp_meteor": "TERp (Meteor's table)",
        "ibleu": "iBLEU",
    },
    **{"bertscore": "BERTScore", "bertscore_rescaled": "Rescaled BERTScore", "novelty": "Novelty"},
    **{"meteor_nltk": "NLTK METEOR", "copy_rate": "Copies", "human_overall": "Human"},
    **{f"human_{name}": f"Human ({name})" for name in ("follows", "explains", "links", "story")},
    **{name: name.capitalize() for name in ("quality", "meaning", "fluency", "reworded")},
    **{"parascore": "ParaScore", "mean_rank": "Mean rank", "seconds": "Seconds a source"},
    **{f"rouge{kind}": f"ROUGE-{kind}" for kind in "12L"},
}


def as_spreadsheet(title: str, sections: list[Section]) -> str:
    columns = list(dict.fromkeys(column for section in sections for column in section.columns))
    parts = ("", "_low", "_high", "_sd", "_best")
    header = ["table", *_FACTS, "system", "kind", "model", "n", "seeds"]
    header += [column + part for column in columns for part in parts]
    rows: list[Iterable[object]] = [map(as_text_cell, [*header, "notes"])]
    for section in sections:
        place = [section.name, *(section.facts.get(fact, "") for fact in _FACTS)]
        for line in section.lines:
            texts = map(as_text_cell, [*place, line.name, line.kind, line.model])
            numbers = [each for column in columns for each in _numbers(line.cells.get(column))]
            notes = "; ".join(section.notes if line.kind == PAPER else line.notes)
            rows.append([*texts, line.n, line.seeds, *numbers, as_text_cell(notes)])
    return as_csv(rows)


def as_markdown(title: str, sections: list[Section]) -> str:
    def escape(text: str) -> str:
        # An underscore inside a word is no emphasis.
        return re.sub(r"[\\`*\[\]<>|$&~#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", one_line(text))

    def cell(line: Line, column: str) -> str:
        if column not in line.cells:
            return "–"
        score, interval, is_best = spell(line.cells[column], column)
        return f"{f'**{score}**' if is_best else score} {interval}".strip()

    def labels(line: Line) -> Iterator[str]:
        return map(escape, [marked_name(line), line.model, "" if line.n is None else str(line.n)])

    blocks = [f"# {escape(title)}"]
    for section in sections:
        header = ["System", "Model", "n", *(escape(heading(*c)) for c in section.columns.items())]
        rows = [[*labels(x), *(cell(x, c) for c in section.columns)] for x in section.lines]
        rule = ["---", "---", *["---:"] * (len(header) - 2)]
        table = "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))
        notes = "\n".join(f"- {escape(note)}" for note in _notes(section))
        blocks += [f"## {escape(caption(section))}", table, notes]
    return "\n\n".join(blocks) + "\n"


def _numbers(cell: Cell | None) -> list[str]:
    if cell is None:
        return [""] * 5
    numbers = (cell.value, *(cell.interval or (None, None)), cell.deviation)
    return [*("" if n is None else f"{n:.4f}" for n in numbers), "yes" if cell.is_best else ""]


def marked_name(line: Line) -> str:
    return f"{line.name} ({line.kind})" if line.kind in (CONTROL, PAPER) else line.name


def spell(cell: Cell, column: str) -> tuple[str, str, bool]:
    is_small = metric_of(column) == "pted" or (cell.interval is None and 0 < abs(cell.value) < 1)
    digits = 3 if metric_of(column) in (TAU, P_VALUE) else 2 if is_small else 1
    score = f"{cell.value:z.{digits}f}"
    score += "" if cell.deviation is None else f" ± {cell.deviation:.{digits}f}"
    ends = ", ".join(f"{end:z.{digits}f}" for end in cell.interval or ())
    return score, ends and f"[{ends}]", cell.is_best


def heading(column: str, higher_is_better: bool | None) -> str:
    name, _, tag = column.partition("@")
    plain = name.removesuffix("_source")
    details = [] if plain == name else ["source"]
    details += filter(None, tag.replace(OLD, "+old").split("+"))
    text = _HEADINGS.get(plain, plain) + (f" ({', '.join(details)})" if details else "")
    return text + {True: " ↑", False: " ↓", None: ""}[higher_is_better]


def caption(section: Section) -> str:
    facts = section.facts
    text = "{task}, {split} split, {lang}".format(**facts) if "task" in facts else section.name
    if "title" in facts:
        text += f", {facts['title']}"
    if "threshold" in facts:
        text += f", where every output has a rescaled BERTScore of {facts['threshold']} or more"
    return text


def legend(section: Section, aside: str = "Controls and the paper's rows") -> list[str]:
    cells = [cell for line in section.lines for cell in line.cells.values()]
    notes = ["Brackets hold 95% bootstrap intervals."]
    if any(cell.is_best for cell in cells):
        notes.append(
            f"Bold: no other row is better at p < {SIGNIFICANCE} in the paired test. {aside} "
            "take no part."
        )
    if any(cell.deviation is not None for cell in cells):
        seeds = max(line.seeds or 0 for line in section.lines)
        notes.append(f"Mean ± standard deviation of {seeds} seeds; intervals cover their spread.")
    if section.is_normalized:
        notes.append("Word-level metrics are on lower-cased, tokenised text.")
    return notes


def _notes(section: Section) -> list[str]:
    notes = legend(section)
    for shared, lines in groupby(section.lines, lambda line: line.notes):
        if shared:
            names = ", ".join(line.name for line in lines)
            notes.append(f"{names}: {'; '.join(note.rstrip('.') for note in shared)}.")
    return notes + section.notes


def one_line(text: str) -> str:
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())
