"""Experiments, and the tables that they write."""

import shutil
from functools import cache
from statistics import fmean, stdev

import hydra
import numpy as np
import pytest
from hydra.core.override_parser.overrides_parser import OverridesParser
from hypothesis import given
from hypothesis import strategies as st
from omegaconf import OmegaConf

from bench import run
from bench.cli.experiments import load_experiment, model_overrides, row_overrides, table_overrides
from bench.data import Sample
from bench.experiments.file import Row
from bench.metrics import SARI, IoU, Metric, by_name
from bench.metrics.bootstrap import p_value, seed_noise
from bench.report import RowPair, compare, diversity
from bench.report.tables import rebuild_tables
from bench.report.tables import write_tables as write
from bench.report.tables.papers import paper_tables
from bench.store.table_plan import PlannedRow, PlannedRun, PlannedTable, TablePlan
from bench.systems import Reference
from support import ROOT, Scripted, leaderboard, read_csv

EXPERIMENTS = sorted(path.stem for path in (ROOT / "bench/conf/experiment").glob("*.yaml"))
REFERENCES = {example.source: example.references[0] for example in Sample().examples()}


def answering(name, count):
    """A system that gives the reference for the first `count` sources, and copies the rest."""
    system = Scripted(count)
    system.name, system.ranked, known = name, False, list(REFERENCES)[:count]
    system.script = lambda source: [REFERENCES[source] if source in known else source]
    return system


def planned(root, *systems, metrics=None, limit=None):
    """One row, with a system for each seed."""
    options = {"metrics": metrics or [SARI(), IoU()], "runs_dir": root, "limit": limit}
    options["dismiss"] = "gold"
    results = [run(system, Sample(), seed=seed, **options) for seed, system in enumerate(systems)]
    runs = [
        PlannedRun(f"sample/{r.folder.name}", len(r.examples), ["top"], list(r.rows[0].scores))
        for r in results
    ]
    return PlannedRow(systems[0].name, "", runs)


def table(root, rows, **options):
    paths = write(root, TablePlan("t", "Title", [PlannedTable("sample", rows, **options)]))
    return read_csv(paths["csv"]), paths["md"].read_text("utf-8"), paths["tex"].read_text("utf-8")


def test_bold_is_for_systems_that_no_other_beats_in_the_paired_test(tmp_path):
    systems = [answering("best", 30), answering("close", 29), answering("poor", 5), Reference()]
    rows, markdown, latex = table(tmp_path, [planned(tmp_path, system) for system in systems])
    close, poor = (compare(RowPair(tmp_path, "best", name)) for name in ("close", "poor"))
    for column in ("sari", "iou"):  # Higher is better, and lower.
        assert poor[column].p_alone < 0.05 < close[column].p_alone
        assert [row[f"{column}_best"] for row in rows] == ["yes", "yes", "", ""]
    listed = {row["system"]: row for row in leaderboard(tmp_path)}
    for column in ("sari", "sari_low", "iou_high"):
        assert [row[column] for row in rows] == [listed[row["system"]][column] for row in rows]
    best = f"{float(rows[0]['sari']):.1f}"
    assert "SARI ↑ | IoU ↓" in markdown and f"**{best}** [" in markdown
    assert r"SARI $\uparrow$" in latex and rf"\textbf{{{best}}}" in latex


def test_a_tables_note_stands_under_it(tmp_path):
    _, markdown, latex = table(tmp_path, [planned(tmp_path, Reference())], note="Filtered by 5%.")
    assert "Filtered by 5%." in markdown and r"Filtered by 5\%." in latex


class Length(Metric):
    def statistics(self, outputs, examples):
        return list(map(len, outputs))


@pytest.mark.parametrize("options", [{"limit": 9}, {"metrics": [Length()]}])
def test_nothing_is_bold_on_too_few_examples_or_without_a_direction(tmp_path, options):
    rows = [planned(tmp_path, answering(f"s{count}", count), **options) for count in (0, 50)]
    assert "**" not in table(tmp_path, rows)[1]


def test_seeds_become_one_row_whose_interval_covers_their_spread(tmp_path):
    [row], markdown, _ = table(
        tmp_path, [planned(tmp_path, *(answering("s", c) for c in (0, 20, 50)))]
    )
    scores = [float(each["sari"]) for each in leaderboard(tmp_path)]
    assert float(row["sari"]) == pytest.approx(fmean(scores), abs=1e-3)
    assert float(row["sari_sd"]) == pytest.approx(stdev(scores), abs=1e-3)
    assert float(row["sari_high"]) - float(row["sari_low"]) > stdev(scores)
    assert row["seeds"] == "3" and f"± {stdev(scores):.1f}" in markdown


def test_two_draws_of_one_systems_seeds_rarely_differ_significantly():
    rng, significant = np.random.default_rng(0), 0
    for _ in range(400):
        a, b = rng.normal(size=(2, 3))
        gap = a.mean() - b.mean()
        significant += p_value(gap, gap + seed_noise(a, 1) - seed_noise(b, 2)) < 0.05
    assert 0 < significant <= 20


def test_a_papers_figure_never_stands_under_another_variant(tmp_path):
    row = planned(tmp_path, Reference(), metrics=[by_name("bleu2", tokenize="char")])
    ours, theirs, *_ = table(tmp_path, [row], paper="rd_table1")[0]
    assert (ours["bleu2"], theirs["bleu2"], theirs["bleu2@tokenize=char"]) == ("", "56.0000", "")


def test_thresholds_give_the_diversity_protocol(tmp_path):
    meaning = by_name("chrf_source")
    meaning.name = "bertscore_rescaled_source"  # A stand-in that needs no model.
    systems = [answering("a", 10), answering("b", 30)]
    rows = [planned(tmp_path, system, metrics=[meaning, IoU()]) for system in systems]
    found, _, _ = table(tmp_path, rows, thresholds=[0.5, 0.85], paper="paravmf_table2_en")
    for subset in diversity(RowPair(tmp_path, "a", "b"), ["iou"], [0.5, 0.85]):
        a, b, *paper = [row for row in found if row["threshold"] == str(subset.threshold)]
        wanted = subset.differences["iou"]
        assert (int(a["n"]), a["iou"], b["iou"]) == (subset.n, f"{wanted.a:.4f}", f"{wanted.b:.4f}")
        assert [row["n"] for row in paper] == ["710"] * 2 * (subset.threshold == 0.85)


def test_a_table_is_rebuilt_from_the_folders_that_are_left(tmp_path, caplog):
    rows = [planned(tmp_path, answering(name, 3)) for name in ("gone", "kept")]
    table(tmp_path, rows)
    shutil.rmtree(tmp_path / rows[0].runs[0].folder)
    gone, kept = read_csv(rebuild_tables(tmp_path)[0])
    assert (gone["sari"], bool(kept["sari"])) == ("", True) and "gone or damaged" in gone["notes"]
    assert rows[0].runs[0].folder in caplog.text


def test_an_experiment_trains_runs_and_names_what_failed(sweep, tmp_path):
    changes = ["experiment.rows.bad=broken", "limit=20", "experiment.tables.sample.limit=12"]
    result = sweep("experiment=toy", *changes, "seed=0,1", "precision=float32", succeeds=False)
    shuffle, copy, bad = read_csv(tmp_path / "runs/tables/toy/table.csv")
    assert [shuffle[k] for k in ("system", "model", "n", "seeds")] == [
        "shuffle@top",
        "7 weights",
        "12",
        "2",
    ]
    assert float(shuffle["sari_sd"]) > 0 and copy["kind"] == "control"
    assert (copy["sari_sd"], copy["notes"]) == ("", "every seed gave the same outputs")
    assert (bad["sari"], bad["notes"]) == ("", "a job failed")
    assert "2 of 8 jobs failed" in result.stderr and "| shuffle@top |" in result.stdout


def test_a_users_outputs_join_a_papers_table_and_their_name_stays_text(sweep, tmp_path):
    (tmp_path / "my outputs é.txt").write_text("\n".join(REFERENCES.values()), encoding="utf-8")
    sweep(
        "experiment=mine",
        "experiment.tables.quora.task=sample",
        "metrics=[sari,bleu2]",
        "dismiss=gold",
    )
    folder = tmp_path / "runs/tables/mine"
    rows = {row["system"]: row for row in read_csv(folder / "table.csv")}
    mine, theirs = rows["'=1+1 <script> ${x}"], rows["RD@30"]
    assert (mine["bleu2"], mine["model"]) == ("100.0000", "50% of _it_")
    assert (theirs["kind"], theirs["bleu2"], theirs["terp"]) == (
        "paper",
        "46.8000",
        "57.0000",
    )
    assert "differ from ours" in theirs["notes"] and "rd@30" not in rows
    markdown, latex = ((folder / f"table.{suffix}").read_text("utf-8") for suffix in ("md", "tex"))
    assert r"| =1+1 \<script\> \${x} | 50% of \_it\_ |" in markdown and "RD@30 (paper)" in markdown
    assert r"=1+1 \textless{}script\textgreater{} \$\{x\} &" in latex and "RD@45 (" not in latex
    assert r"(50\% of \_it\_)" in (folder / "table.methods.tex").read_text("utf-8")
    assert "'=1+1 <script> ${x}" in [row["system"] for row in leaderboard(tmp_path / "runs")]


@pytest.fixture(scope="module")
def composing():
    with hydra.initialize_config_module("bench.conf", version_base="1.3"):
        yield


def test_a_file_of_outputs_in_the_place_of_a_trained_row_trains_nothing(composing):
    mine = "experiment.rows.dips={system:outputs,settings:{path:dips.txt}}"
    row = load_experiment("rd_table1", [mine]).rows["dips"]
    assert (row.system, row.settings, row.models) == ("outputs", {"path": "dips.txt"}, {})


@pytest.mark.parametrize("drop", ["~experiment.models.seq2seq", "experiment.models.seq2seq=null"])
def test_a_dropped_model_takes_with_it_the_rows_that_need_it(composing, caplog, drop):
    rows = load_experiment("rd_table1", [drop, "experiment.rows.seq2seq.settings.model=mine"]).rows
    assert "seq2seq" in rows and "dips" not in rows
    assert "dips is left out" in caplog.text


# Composing is slow, and the experiments share most of their rows and models.
@cache
def compose_run(*overrides):
    return hydra.compose("run", list(overrides))


@cache
def build_recipe(*overrides):
    recipe = hydra.compose("train", [*overrides, "data_dir=d"]).recipe
    return hydra.utils.instantiate(recipe, _convert_="all")


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_every_shipped_experiment_composes_and_fits_its_papers_columns(composing, name):
    experiment = load_experiment(name, [])
    if name in ("rd_table7", "metric_agreement"):
        assert set(experiment.correlate) < set(hydra.compose("correlate"))
        return
    for model in experiment.models.values():
        build_recipe(*model_overrides(model))
    for key, spec in experiment.tables.items():
        config = compose_run(*table_overrides(spec))
        assert [by_name(metric).name for metric in config.metrics] == spec.metrics
        for row_name, row in experiment.rows_of(key).items():
            compose_run(*row_overrides(row_name, row, {}))
        if spec.paper:
            columns = [c for c in paper_tables()[spec.paper]["columns"] if "@theirs" not in c]
            unfilled = {column.partition("@")[0] for column in columns} - set(spec.metrics)
            assert {c for c in unfilled if not c.startswith("human_")} <= {"terp", "bleurt"}


@given(
    st.lists(st.sampled_from([*"a1é ,'\"\\[]{}=:$", "${", "${x}", "null"]), min_size=1).map("".join)
)
def test_any_name_passes_through_an_override_unchanged(name):
    _, override = row_overrides(name, Row(system="outputs"), {})
    parsed = OverridesParser.create().parse_override(override)
    assert (parsed.key_or_group, OmegaConf.create([parsed.value()])[0]) == ("system.name", name)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("experiment=head2head", "Did you mean 'head_to_head'?"),
        ("experiment=rd_table1 system=copy", "experiment.rows.<name>="),
        ("experiment=rd_table1 limit=1,2", "over seed alone"),
        ("experiment=rd_table1 experiment.rows.rd.setings.entropy=3", "Did you mean 'settings'?"),
        ("experiment=rd_table1 experiment.rows.rd.settings=3", "rows.rd.settings: Input should"),
        ("experiment=paravmf_table2 experiment.tables.en.thresholds=85", "en.thresholds.0"),
        ("experiment=rd_table1 ~experiment.rows.rdd", "no experiment.rows.rdd to drop"),
        ("experiment=head_to_head experiment.rows.mine=out.txt", "mine.files.TABLE=FILE"),
        ("experiment=domains experiment.rows.mine.files.mprc=a.txt", "Did you mean 'mrpc'?"),
        ("experiment=domains experiment.rows.llm.files.mrpc=a.txt", "no other system or path"),
        ("experiment=rd_table1 experiment.latex.selection=best", "got ['best']"),
        ("experiment=rd_table1 experiment.latex.controls=[cop]", "Did you mean 'copy'?"),
        ("experiment=paravmf_table7 metrics=[sarii]", "Did you mean 'sari'?"),
        ("experiment=paravmf_table2 metrics=[iou]", "has thresholds, so it needs"),
        ("experiment=verdict experiment.versus=[rd,rd]", "takes two rows"),
        ("experiment=verdict experiment.versus=[rd,paravm]", "Did you mean 'paravmf'?"),
        ("experiment=verdict experiment.tables.mrpc.metrics=[quality]", "mrpc needs the metrics"),
    ],
)
def test_a_mistake_in_an_experiment_gets_a_message(cli, arguments, message):
    assert message in cli(*arguments.split(), succeeds=False).stderr


def test_a_metric_across_tables_with_mean_ranks(tmp_path):
    def rows(**counts):
        systems = [*(answering(name, count) for name, count in counts.items()), Reference()]
        return [planned(tmp_path, system) for system in systems]

    tables = [
        PlannedTable("one", rows(a=20, b=10, c=5, late=30)),
        PlannedTable("two", rows(a=3, b=3, c=25)),
    ]
    paths = write(tmp_path, TablePlan("t", "Title", tables, "sari"))
    stored = read_csv(paths["csv"])
    summary = {row["system"]: row for row in stored if row["table"] == "sari by task"}
    ranks = {name: row["mean_rank"] and float(row["mean_rank"]) for name, row in summary.items()}
    assert ranks == {"a": 1.75, "b": 2.25, "c": 2, "late": "", "reference": ""}
    for row in stored[len(summary) :]:
        own = summary[row["system"]]
        assert (own[row["table"]], own[f"{row['table']}_low"]) == (row["sari"], row["sari_low"])
    before = paths["md"].read_text("utf-8")
    rebuild_tables(tmp_path)
    assert "Mean rank ↓" in before and paths["md"].read_text("utf-8") == before
