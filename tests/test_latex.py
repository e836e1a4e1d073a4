"""The LaTeX tables, as pdfLaTeX sets them."""

import shutil
import subprocess

import pytest
import yaml

from bench.report.tables.formats import as_latex
from bench.report.tables.layout import SYSTEM, Cell, Line, Section
from bench.report.tables.papers import add_paper, paper_tables
from support import ROOT

pytestmark = pytest.mark.skipif(
    not all(map(shutil.which, ("pdflatex", "pdftotext"))), reason="needs pdflatex and pdftotext"
)


def typeset(folder, *tables):
    """The text of the PDF."""
    head = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    document = "\n".join([head, "\\clearpage\n".join(tables), r"\end{document}"])
    (folder / "paper.tex").write_text(document, encoding="utf-8")
    options = {"cwd": folder, "capture_output": True, "text": True, "errors": "replace"}
    result = subprocess.run(["pdflatex", "-interaction=nonstopmode", "paper.tex"], **options)
    assert result.returncode == 0, result.stdout
    return subprocess.run(["pdftotext", "-layout", "paper.pdf", "-"], **options).stdout


def test_every_shipped_title_and_papers_table_compiles(tmp_path):
    tables = []
    for key, table in paper_tables().items():
        section = Section(key, {}, {}, [])
        add_paper(section, key, next(iter(table.get("at", [None]))))
        tables.append(as_latex(key, [section]))
    for path in (ROOT / "bench/conf/experiment").glob("*.yaml"):
        title = yaml.safe_load(path.read_text(encoding="utf-8")).get("title", "")
        tables.append(as_latex(title, [Section(path.stem, {}, {}, [])]))
    text = typeset(tmp_path, *tables)
    assert "αNLG" in text and "RD@30 (paper)" in text


def test_a_users_text_is_printed_and_not_run(tmp_path):
    names = ["=1+1", "<script>", "[2pt]x", "*x", r"\input{x}", "50%&#", "τ"]
    cells = {"sari": Cell(-1.5, (-2, 3), 0.25, is_best=True)}
    lines = [Line(name, SYSTEM, f"{name} " * 8, 5, 2, cells) for name in names]
    text = typeset(tmp_path, as_latex("Title", [Section("s", {}, {"sari": True}, lines)]))
    assert [text.count(name) for name in names] == [9] * len(names)
    assert text.count("3.0]") == len(names)
