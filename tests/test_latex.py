"""The table for a paper, its methods and its references, as pdfLaTeX and BibTeX set them."""

import json
import random
import re
import shutil
import subprocess
from dataclasses import replace

import pytest
import yaml

import bench.data
import bench.systems
from bench import run
from bench.core.component import shipped
from bench.data import FileTask, Sample, Task
from bench.metrics import SARI, Metric, Novelty, by_name
from bench.report.tables import rebuild_tables, write_tables
from bench.report.tables.escaping import prose
from bench.report.tables.latex import as_latex
from bench.report.tables.layout import CONTROL, SYSTEM, Cell, Line, Section
from bench.report.tables.methods import citations, references
from bench.report.tables.papers import add_paper, paper_tables
from bench.store.catalogue import published_rows
from bench.store.folder import RunFolder
from bench.store.table_plan import Latex, PlannedRow, PlannedRun, PlannedTable, TablePlan
from bench.systems import Copy, Reference, Truncate
from support import ROOT, Scripted, leaderboard, read_csv

needs_tex = pytest.mark.skipif(
    not all(map(shutil.which, ("pdflatex", "bibtex", "pdftotext"))),
    reason="needs pdflatex, bibtex and pdftotext",
)
REFERENCES = {example.source: example.references[0] for example in Sample().examples()}
HOSTILE = ["=1+1", "<script>", "[2pt]x", "*x", r"\input{x}", "50%&#", "τ", r"\citep{x}"]
LONG = ["W" * 150, "a/very_long-name " * 9, "模型 🙂 ąþ é", "^^M~"]


def typeset(folder, *texts, bibliography=None):
    """The text of a two-column article, in which nothing may stick out or be undefined."""
    packages = "booktabs,graphicx" + (",natbib" if bibliography else "")
    head = rf"\documentclass[11pt,twocolumn]{{article}}\usepackage{{{packages}}}"
    head += r"\usepackage[margin=1in]{geometry}\begin{document}"
    end = r"\bibliographystyle{plainnat}\bibliography{table}" if bibliography else ""
    document = "\n".join([head, "\\clearpage\n".join(texts), end, r"\end{document}"])
    (folder / "paper.tex").write_text(document, encoding="utf-8")
    (folder / "table.bib").write_text(bibliography or "", encoding="utf-8")
    options = {"cwd": folder, "capture_output": True, "text": True, "errors": "replace"}
    latex = ["pdflatex", "-interaction=nonstopmode", "paper.tex"]
    for command in [latex, ["bibtex", "paper"], latex, latex] if bibliography else [latex]:
        result = subprocess.run(command, **options)
        assert result.returncode == 0 and "Warning--" not in result.stdout, result.stdout
    assert not re.search("Overfull|Float too large|undefined", result.stdout), result.stdout
    return subprocess.run(["pdftotext", "-layout", "paper.pdf", "-"], **options).stdout


class CGMH(Scripted):
    """A user's class with the name of one of ours. Its best selection is @45."""

    def __init__(self, name):
        super().__init__(name)
        self.name = name
        self.script = lambda s: [s, s.replace(" ", " so ", 3), REFERENCES[s]]


class Lookalike(Metric):
    name, needs_references = "rouge1", False

    def statistics(self, outputs, examples):
        return list(map(len, outputs))


@pytest.fixture(scope="module")
def planned(tmp_path_factory):
    """A user's rows, three controls, and a run that is passed off as the published `rd`."""
    root, rows = tmp_path_factory.mktemp("runs"), []
    plain = Scripted()
    plain.ranked, plain.script = False, lambda source: [source + " so"]
    systems = [CGMH("mine"), CGMH("rd"), plain, Reference(), Truncate(), Copy()]
    names = ["mine", "rd", f"{HOSTILE[-1]} {LONG[0]} {LONG[2]}", "reference", "truncate", "copy"]
    for name, system in zip(names, systems, strict=True):
        metrics = [SARI(), Novelty(), by_name("chrf"), Lookalike()]
        result = run(system, Sample(), metrics=metrics, runs_dir=root, seed=7, limit=30)
        selections = ["top", "30", "45"] if system.ranked else ["top"]
        stored = PlannedRun(
            f"sample/{result.folder.name}", 30, selections, [*result.rows[0].scores]
        )
        rows.append(PlannedRow(name, "", [stored]))
    folder = RunFolder(root / rows[1].runs[0].folder)
    rd = next(row for row in published_rows() if row.identity.place.startswith("quora/rd-"))
    manifest = json.loads((folder.path / "run.json").read_bytes())
    manifest["identity"]["class"] = rd.identity.kind
    manifest |= {"settings": rd.manifest.settings, "model": rd.manifest.model}
    (folder.path / "run.json").write_text(json.dumps(manifest), "utf-8")
    return root, TablePlan("t", "Title", [PlannedTable("sample", rows)])


def written(planned, **options):
    root, plan = planned
    paths = write_tables(root, replace(plan, latex=Latex(**options)))
    return {suffix: path.read_text("utf-8") for suffix, path in paths.items()}


def row_names(latex):
    return re.findall(r"(?m)^(?!System)([\w@ ()]+?) & ", latex)


def test_a_system_has_one_row_which_is_not_its_best(planned):
    latex = written(planned)["tex"]
    scores = {row["system"]: float(row["sari"]) for row in leaderboard(planned[0])}
    assert scores["mine@45"] > scores["mine@30"]
    assert row_names(latex) == ["mine@30", "rd@30", "reference (control)", "copy (control)"]
    assert "shown at @30" in latex and "Controls shown: 2 of 3" in latex


def test_bold_is_among_the_rows_that_are_shown(planned):
    latex = written(planned)["tex"]
    row = next(r for r in read_csv(planned[0] / "tables/t/table.csv") if r["system"] == "mine@30")
    assert not row["sari_best"] and rf"\textbf{{{float(row['sari']):.1f}}}" in latex


def test_settings_choose_the_rows_of_latex_alone_and_outlast_a_rebuild(planned):
    usual, full = written(planned), written(planned, full=True)
    assert len(row_names(full["tex"])) == 9 and "shown at" not in full["tex"]
    chosen = written(planned, selection="checked", controls=["truncate"])
    assert row_names(chosen["tex"]) == ["mine@top", "rd@top", "truncate (control)"]
    assert all(usual[suffix] == full[suffix] == chosen[suffix] for suffix in ("csv", "md"))
    assert {path.read_text("utf-8") for path in rebuild_tables(planned[0])} == {*chosen.values()}


def test_only_what_is_the_suites_is_cited(planned):
    keys = re.findall(r"@\w+\{([a-z]+)-", written(planned)["bib"])
    # No Miao et al. for the user's CGMH, nor Lin for their rouge1.
    assert keys == ["liu", "popovic", "post", "radford", "west", "xu"]


def test_the_methods_give_the_version_n_seed_and_signatures(planned):
    methods = written(planned)["methods.tex"].replace(r"\allowbreak{}", "")
    signature = SARI().under("en", True).signature.replace("|", r"\textbar{}").replace("_", r"\_")
    facts = [f"paraphrase-bench {bench.__version__}", "first 30 examples", "seed is 7", signature]
    assert all(fact in methods for fact in facts), methods
    assert "Not every system" not in methods


def test_the_methods_say_which_tasks_a_system_ran_on(tmp_path):
    (tmp_path / "other.txt").write_text("\n".join(REFERENCES), "utf-8")
    other, tables = FileTask(tmp_path / "other.txt", format="text"), []
    for task, names in ((Sample(), ["mine", "yours"]), (other, ["yours"])):
        rows = []
        for name in names:
            result = run(CGMH(name), task, metrics=[Novelty()], runs_dir=tmp_path, limit=2)
            place = result.folder.relative_to(tmp_path).as_posix()
            rows.append(PlannedRow(name, "", [PlannedRun(place, 2, ["top"], ["novelty"])]))
        tables.append(PlannedTable(task.name, rows))
    methods = written((tmp_path, TablePlan("t", "Title", tables)))["methods.tex"]
    assert "all of these: mine ran on sample only.\n" in methods
    assert methods.count("the first 2 examples") == 1


@needs_tex
def test_the_table_the_methods_and_the_references_compile(planned, tmp_path):
    files = written(planned)
    parts = files["methods.tex"], files["tex"], written(planned, full=True)["tex"]
    text = typeset(tmp_path, *parts, bibliography=files["bib"])
    assert "Peter West" in text and "mine@45" in text and "[U+6A21]" in text


def test_all_that_the_suite_ships_is_in_the_citations():
    def classes(package, base):
        kinds = (getattr(package, name) for name in package.__all__)
        return [k for k in kinds if isinstance(k, type) and issubclass(k, base) and k is not base]

    known = citations()
    systems = {k.__name__ for k in classes(bench.systems, bench.systems.System) if not k.is_control}
    assert systems - {"Outputs"} == set(known["systems"])
    assert {k.__name__ for k in classes(bench.data, Task)} - {"FileTask", "Atomic"} == {
        *known["tasks"]
    }
    assert set(shipped(Metric)) == set(known["metrics"])
    described = [*known["systems"].values(), *known["tasks"].values()]
    lists = [*(keys for _, *keys in described), *known["metrics"].values()]
    assert set(known["mentions"].values()).union(*lists) == set(references())


@needs_tex
def test_every_shipped_title_papers_table_and_reference_compiles(tmp_path):
    tables = [r"\nocite{*}"]
    for key, table in paper_tables().items():
        section = Section(key, {}, {}, [])
        add_paper(section, key, next(iter(table.get("at", [None]))))
        tables.append(as_latex(key, [section]))
    for path in (ROOT / "bench/conf/experiment").glob("*.yaml"):
        title = yaml.safe_load(path.read_text(encoding="utf-8")).get("title", "")
        tables.append(as_latex(title, [Section(path.stem, {}, {}, [])]))
    text = typeset(tmp_path, *tables, bibliography="\n".join(references().values()))
    assert "αNLG" in text and "RD@30 (paper)" in text and "Texygen" in text


@needs_tex
def test_a_users_text_is_printed_and_not_run(tmp_path):
    cells = {"sari": Cell(-1.5, (-2, 3), 0.25, is_best=True)}
    lines = [Line(name, SYSTEM, f"{name} " * 8, 5, 2, cells) for name in HOSTILE]
    text = typeset(tmp_path, as_latex("Title", [Section("s", {}, {"sari": True}, lines)]))
    assert [text.count(name) for name in HOSTILE] == [9] * len(HOSTILE)
    assert text.count("3.0]") == len(HOSTILE)


@needs_tex
def test_any_table_fits_the_page_and_loses_no_score(tmp_path):
    rng, tables, scores = random.Random(0), [], iter(range(10_000, 99_999))
    texts = [*HOSTILE, *LONG, *["plain"] * 10]
    for rows, width, with_models in [(19, 9, False), (45, 2, True), (12, 11, False)]:
        columns = dict.fromkeys(f"m{i}@{rng.choice(texts)}" for i in range(width))
        section = Section(rng.choice(texts), {}, columns, [], [rng.choice(LONG)])
        for kind in sorted(rng.choices([SYSTEM, CONTROL], k=rows)):
            name, model, note = rng.choices(texts, k=3)
            cells = {column: Cell(next(scores), (1, 2)) for column in columns}
            section.lines.append(Line(name, kind, model, 5, 1, cells, [note]))
        tables.append(as_latex(LONG[0], [section], with_models))
    letters = prose("".join(map(chr, range(0x20, 0x250))))
    text = typeset(tmp_path, *tables, rf"\begin{{sloppypar}}{letters}\end{{sloppypar}}")
    assert sorted(map(int, re.findall(r"(1\d{4})\.0", text))) == [*range(10_000, next(scores))]
