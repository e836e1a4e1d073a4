"""Two systems at equal novelty: the table, its sentences, its figure and the page."""

import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import sacrebleu
import yaml

from bench import run
from bench.data import Sample
from bench.metrics import Metric, Novelty
from bench.publishing.packing import pack
from bench.report import RowPair, compare, write_report
from bench.report.page import verdict as page
from bench.report.tables import sections_of, write_tables
from bench.report.tables.equal_novelty import match_tables
from bench.store.folder import RunFolder
from bench.store.table_plan import PlannedRow, PlannedRun, PlannedTable, TablePlan
from bench.systems import Outputs
from releases import command
from support import Pairs, Scripted, read_csv
from test_latex import needs_tex, typeset

WORDS, N = 12, 30


def source(number):
    return " ".join(f"w{number}x{place}" for place in range(WORDS))


def changed(text, count, word):
    return " ".join([word] * count + text.split()[count:])


class Share(Metric):
    """It stands in for the judge's metrics: 100 for an output with the word `good`."""

    needs_references, higher_is_better = False, True

    def statistics(self, outputs, examples):
        return [100 * ("good" in output) for output in outputs]


def metrics():
    quality, meaning = Share(), Share()
    quality.name, meaning.name = "quality", "meaning"
    return [Novelty(), quality, meaning]


def row(root, table, name, counts, word="bad"):
    """`counts` has, for each source, how many words each candidate changes."""
    system, task = Scripted([counts, word]), Pairs([[source(i)] for i in range(len(counts))])
    by_source = {source(i): each for i, each in enumerate(counts)}
    system.name, task.name = name, table
    system.script = lambda text: [changed(text, count, word) for count in by_source[text]]
    options = {"runs_dir": root, "selections": ["top", 45], "dismiss": ["order", "marks"]}
    made = run(system, task, metrics=metrics(), **options)
    planned = PlannedRun(
        RunFolder(made.folder).place, len(counts), ["top", "45"], [*made.rows[0].scores]
    )
    return PlannedRow(name, "", [planned])


def table(root, name, ours, theirs, **options):
    rows = [row(root, name, "a", ours, "good"), row(root, name, "b$", theirs)]
    return PlannedTable(name, rows, **options)


def written(root, *tables):
    paths = write_tables(root, TablePlan("t", "<b>Title", list(tables), versus=["a", "b$"]))
    lines = {x["system"]: x for x in read_csv(paths["csv"]) if x["table"] == "verdict"}
    return lines, paths["md"].read_text("utf-8").replace("\\", ""), paths


def novelty(outputs, sources):
    return 100 - sacrebleu.BLEU(max_ngram_order=2).corpus_score(outputs, [sources]).score


def test_the_nearest_rows_are_tested_whatever_their_selections(tmp_path):
    lines, text, paths = written(tmp_path, table(tmp_path, "one", [[6, 9]] * N, [[1, 6]] * N))
    assert list(lines) == ["one: a@top", "one: b$@45", "one: a minus b$"]
    wanted = compare(RowPair(tmp_path, "a@top", "b$@45"), ["quality"])["quality"]
    gap = lines["one: a minus b$"]
    assert (gap["novelty"], gap["quality"]) == ("0.0000", "100.0000")
    assert float(gap["p@quality"]) == pytest.approx(wanted.p_alone, abs=1e-4)
    assert "on 30 sources: a is ahead in quality (100.0 against 0.0" in text
    assert "b$" in "".join(ElementTree.parse(paths["svg"]).getroot().itertext())


def test_sources_go_until_novelty_is_equal_and_all_are_shown_too(tmp_path):
    ours = [[6]] * 24 + [[11]] * 6
    lines, text, _ = written(tmp_path, table(tmp_path, "one", ours, [[6]] * N))
    sizes = {name: line["n"] for name, line in lines.items() if "minus" in name}
    assert sizes == {"one: a minus b$": "24", "one (unequal novelty): a minus b$": "30"}
    assert "on 24 of 30 sources" in text


def test_rows_that_are_never_equal_get_no_winner(tmp_path):
    lines, text, _ = written(tmp_path, table(tmp_path, "one", [[9]] * N, [[2]] * N))
    assert all("unequal novelty" in name for name in lines)
    assert "has no verdict" in text and "ahead in" not in text


def test_too_few_sources_get_no_winner(tmp_path):
    _, text, _ = written(tmp_path, table(tmp_path, "one", [[6]] * 9, [[6]] * 9))
    assert "too few to test quality" in text and "ahead in" not in text


@pytest.mark.parametrize("seed", range(3))
def test_what_is_called_equal_is_equal_by_sacrebleu(tmp_path, seed):
    rng = np.random.default_rng(seed)
    counts = {name: rng.integers(1, [[11], [8]], (2, 15)).tolist() for name in ("one", "two")}
    tables = [
        table(tmp_path, name, *([[count] for count in each] for each in both), pool="all")
        for name, both in counts.items()
    ]
    plan = TablePlan("t", "", tables, versus=["a", "b$"])
    [match] = match_tables(plan, sections_of(tmp_path, plan))
    kept, found = np.flatnonzero(match.kept), []
    sources = [source(index % 15) for index in kept]
    for side, own in zip(match.equal, np.hstack(list(counts.values())), strict=True):
        outputs = [changed(text, own[i], "new") for text, i in zip(sources, kept, strict=True)]
        found.append(novelty(outputs, sources))
        assert side.score("novelty") == pytest.approx(found[-1])
    assert abs(found[0] - found[1]) <= 2 and sum(match.count_kept().values()) == len(kept) < 30


def test_a_pool_does_not_set_one_tasks_lead_against_anothers(tmp_path):
    one = table(tmp_path, "one", [[9]] * N, [[3]] * N, pool="all")
    two = table(tmp_path, "two", [[3]] * N, [[9]] * N, pool="all")
    lines, text, _ = written(tmp_path, one, two)
    assert "has no verdict" in text and "all: a minus b$" not in lines


def test_a_table_without_both_rows_is_named_and_its_figure_goes(tmp_path):
    whole = table(tmp_path, "one", [[6]] * N, [[6]] * N)
    figure = written(tmp_path, whole)[2]["svg"]
    lines, text, _ = written(tmp_path, PlannedTable("one", whole.rows[:1]))
    assert not lines and "has a warning: one." in text and not figure.exists()


@needs_tex
def test_the_verdict_fits_two_columns(tmp_path):
    paths = written(tmp_path, table(tmp_path, "one", [[6]] * 24 + [[11]] * 6, [[6]] * N))[2]
    assert "a is ahead" in " ".join(typeset(tmp_path, paths["tex"].read_text("utf-8")).split())


def test_the_page_opens_on_a_users_verdict_as_text(tmp_path):
    written(tmp_path, table(tmp_path, "one", [[6]] * N, [[6]] * N))
    html = write_report(tmp_path)[-1].read_text("utf-8")
    assert html.index("&lt;b&gt;Title") < html.index("a is ahead") < html.index('id="leaderboard"')


def test_a_short_published_row_pairs_with_a_long_ones_first_examples(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("BENCH_PUBLISHED_DIR", str(tmp_path / "rows"))
    names, sources = ["novelty", "quality", "meaning"], [e.source for e in Sample().examples()]
    rows, outputs = {}, {}
    for name, n, start in (("short", 20, "Well, "), ("long", 50, "So, ")):
        outputs[name] = [start + text for text in sources[:n]]
        Path(f"{name}.txt").write_text("\n".join(outputs[name]), "utf-8")
        (system := Outputs(f"{name}.txt")).name = name
        for limit in sorted({20, n}):
            made = run(system, Sample(), metrics=names, limit=limit, dismiss="marks")
        pack(RunFolder(made.folder), commit="a", command="b")
        rows[name] = {"system": "outputs", "settings": {"path": f"{name}.txt"}, "only": "sample"}
        rows[name]["selections"] = ["top"]
    tables = {"sample": {"task": "sample", "limit": 20, "metrics": names}}
    experiment = {"title": "Both", "versus": list(rows), "tables": tables, "rows": rows}
    (file := tmp_path / "conf/experiment/both.yaml").parent.mkdir(parents=True)
    file.write_text(yaml.safe_dump(experiment), "utf-8")
    shutil.rmtree("runs")

    monkeypatch.setattr(page, "_EXPERIMENT", file)
    command("published")
    html = write_report("runs")[-1].read_text("utf-8")  # Before any experiment has run.
    command("--config-dir", "conf", "experiment=both")
    lines = {line["system"]: line for line in read_csv(Path("runs/tables/both/table.csv"))}
    assert {line["n"] for line in lines.values()} == {"20"}
    assert lines["long"]["notes"] == lines["short"]["notes"] == "published"
    wanted = Novelty().under().measure(outputs["long"][:20], Sample().examples()[:20]).sum(0)
    wanted = Novelty().aggregate(wanted, 20)
    assert float(lines["sample: long"]["novelty"]) == pytest.approx(wanted, abs=1e-3)
    assert f"and {wanted:.1f} on 20 sources" in html
