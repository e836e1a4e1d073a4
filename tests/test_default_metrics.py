"""`quality` leads the default metrics wherever the judge can read the outputs."""

import os

import hydra
import pytest

import bench
from bench.cli.building import build
from bench.data import FileTask, Sample, Task
from bench.metrics import Quality
from bench.systems import Copy
from startup import stand_in_judge
from support import ROOT, Few, Pairs, read_csv

TASKS = sorted({path.stem for path in ROOT.glob("bench/conf/task/*.yaml")} - {"file", "anlg"})


def defaults_of(*overrides):
    with hydra.initialize_config_module("bench.conf", version_base="1.3"):
        config = hydra.compose("run", [*overrides, "data_dir=."], return_hydra_config=True)
        return build(config, "task", Task).default_metrics()


@pytest.fixture
def no_hub(tmp_path):
    """The environment of a machine with no network and no models, and with the real judge."""
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "hub")}
    return os.environ | offline | {stand_in_judge.USE_REAL: "1"}


@pytest.mark.parametrize("task", TASKS)
def test_it_leads_on_an_english_paraphrasing_task(task):
    assert defaults_of(f"task={task}")[0] == "quality"


@pytest.mark.parametrize("task", ["anlg", "iwslt task.lang=fr", "tatoeba task.lang=fr"])
def test_french_and_infilling_go_without(task):
    assert "quality" not in defaults_of(*f"task={task}".split())


@pytest.mark.parametrize(
    ("settings", "has_it"),
    [
        ({}, True),
        ({"lang": "en-GB"}, True),
        ({"lang": "de"}, False),
        ({"kind": "infilling"}, False),
    ],
)
def test_a_users_file_has_it_by_its_language_and_kind(tmp_path, settings, has_it):
    (tmp_path / "a.jsonl").write_text('{"source": "It rained.\\nWe got wet."}')
    assert ("quality" in FileTask(tmp_path / "a.jsonl", **settings).default_metrics()) == has_it


def test_a_users_class_inherits_it():
    assert Pairs([]).default_metrics()[0] == "quality"
    assert "quality" not in Few([], kind="infilling").default_metrics()


def test_a_run_from_python_has_it_first(tmp_path):
    [row] = bench.run(Copy(), Sample(), limit=3, runs_dir=tmp_path).rows
    assert next(iter(row.scores)) == "quality"


@pytest.mark.parametrize("fresh", [False, True])
def test_a_plain_run_is_ranked_by_it_and_has_reasons(cli, tmp_path, monkeypatch, fresh):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    cli("system=unrelated", fresh=fresh)
    assert read_csv(tmp_path / "runs/leaderboards/sample.csv")[0]["metric"] == "quality"
    result = cli("examples", "row=unrelated")
    assert "another meaning" in result.stdout and not result.stderr


def test_a_run_that_cannot_fetch_the_judge_stops_before_generating(cli, tmp_path, no_hub):
    [message] = cli("system=copy", env=no_hub, succeeds=False).stderr.splitlines()
    assert Quality().pretrained_models()[0] in message
    assert "bench fetch" in message and "metrics=[bleu_source,novelty]" in message
    assert not (tmp_path / "runs").exists()
    cli("system=copy", "metrics=[bleu_source,novelty]", env=no_hub)


def test_a_dry_run_and_fetch_know_the_judges_models(cli, no_hub):
    models = Quality().pretrained_models()
    plan = cli("system=copy", "dry_run=true", env=no_hub).stdout
    assert f"Still to fetch: {', '.join(models)}." in plan
    assert models[0] in cli("fetch", "system=copy", env=no_hub, succeeds=False).stderr
