"""Rebuilds the docs' tables, CSVs and plots that come from the published outputs.

On a page, such a table follows a comment that names its experiment, task, columns and, unless it
has them all, rows. A column with a star keeps its intervals:

    <!-- table: head_to_head; quora; Quality*, SARI; rd@30, copy (control) -->
"""

import argparse
import re
import sys
from contextlib import chdir, redirect_stdout
from functools import partial
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from bench import cli
from plots import cost_plot, dial_plot

ROOT = Path(__file__).parents[1]
PAGES = (ROOT / "README.md", ROOT / "docs/results.md")
EXPERIMENTS = {
    "verdict": [],
    "literature": [],
    "head_to_head": ["limit=200", "experiment.tables.iwslt.limit=50"],
    "domains": [],
    "paravmf_dial": ["limit=200"],
    "rd_table1": ["limit=200"],
    "rd_table2": ["limit=100", "~experiment.rows.grf"],  # GRF's outputs are not ours to ship.
}
MARKED_TABLE = re.compile(r"(?m)^<!-- table: (?P<wanted>.*) -->\n(?:\|.*\n)*")


def bench(*arguments: str) -> str:
    """What it prints. It runs in this process, so that each model is loaded and hashed once."""
    command, output = patch.object(sys, "argv", ["bench", *arguments]), StringIO()
    with command, chdir(ROOT), redirect_stdout(output):
        if status := cli.main():
            sys.exit(status)
    return output.getvalue()


def run_experiments(runs_dir: Path) -> None:
    for name, settings in EXPERIMENTS.items():
        arguments = [f"experiment={name}", *settings, f"runs_dir={runs_dir}"]
        plan = bench(*arguments, "dry_run=true")
        # A control is always run anew, and UPSA's outputs are read, which takes no time.
        if jobs := re.findall(r"(?m)^(?:new|partly done) (?!.* 0 s |.* system=upsa ).*", plan):
            sys.exit("\n".join([f"error: {name} has rows that are not published:", *jobs]))
        bench(*arguments)


def read_table(markdown: str, task: str) -> list[dict[str, str]]:
    """The rows of a section of an experiment's `table.md`, named by its task or whole title."""
    sections = markdown.split("\n## ")
    [section] = [each for each in sections if each.startswith((f"{task},", f"{task}\n"))]
    header, _, *rows = (line[2:-2].split(" | ") for line in re.findall(r"(?m)^\|.*", section))
    return [dict(zip(header, row, strict=True)) for row in rows]


def shown(cell: str, column: str) -> str:
    return cell if column.endswith("*") else cell.partition(" [")[0]


def excerpt(tables_dir: Path, marked: re.Match[str]) -> str:
    experiment, task, columns, *only = marked["wanted"].split("; ")
    table = read_table((tables_dir / experiment / "table.md").read_text("utf-8"), task)
    rows = {row["System"]: row for row in table}
    headings = {heading.partition(" (")[0]: heading for heading in table[0]}  # Without settings.
    headings |= {heading.rstrip(" ↑↓"): heading for heading in table[0]}
    wanted = {"System": "System"} | {headings[c.rstrip("*")]: c for c in columns.split(", ")}
    header = list(wanted)
    names = only[0].split(", ") if only else rows
    rule = ["---", *["---:"] * (len(header) - 1)]
    body = ([shown(rows[name][heading], wanted[heading]) for heading in header] for name in names)
    lines = (f"| {' | '.join(cells)} |\n" for cells in (header, rule, *body))
    return f"<!-- table: {marked['wanted']} -->\n{''.join(lines)}"


def rebuilt_files(tables_dir: Path) -> dict[Path, str]:
    pages = {
        page: MARKED_TABLE.sub(partial(excerpt, tables_dir), page.read_text("utf-8"))
        for page in PAGES
    }
    tables = {name: (tables_dir / name / "table.csv").read_text("utf-8") for name in EXPERIMENTS}
    csvs = {ROOT / f"docs/{name}.csv": table for name, table in tables.items()}
    seconds = (ROOT / "docs/seconds.csv").read_text("utf-8")  # From seconds.py.
    plots = {
        ROOT / "docs/paravmf_dial.svg": dial_plot(tables["paravmf_dial"]),
        ROOT / "docs/seconds.svg": cost_plot(tables["head_to_head"], seconds),
    }
    figures = {
        ROOT / f"docs/{path.parent.name}.svg": path.read_text("utf-8")
        for path in tables_dir.glob("*/table.svg")
    }
    return pages | csvs | plots | figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if stale")
    arguments = parser.parse_args()
    with TemporaryDirectory() as runs_dir:
        run_experiments(Path(runs_dir))
        files = rebuilt_files(Path(runs_dir) / "tables")
    stale = [
        path for path, text in files.items() if not path.exists() or path.read_text("utf-8") != text
    ]
    names = ", ".join(str(path.relative_to(ROOT)) for path in stale)
    if stale and arguments.check:
        sys.exit(f"error: {names} differ from the published outputs. Run `make results`.")
    for path in stale:
        path.write_text(files[path], "utf-8")
    print(f"Rebuilt {names}." if stale else "The docs match the published outputs.")


if __name__ == "__main__":
    main()
