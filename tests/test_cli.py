import os
import subprocess
import sys

import pytest

from bench import BenchError, run
from bench.data import Task
from support import COMMAND, leaderboard

PLUGIN = """
from bench.data import Example, Task
from bench.metrics import Metric
from bench.systems import Candidate, Generation, System

class Shout(System):
    def __init__(self, ending):
        self._ending = ending
    def generate(self, examples, seed):
        return [Generation([Candidate(e.source.upper() + self._ending)]) for e in examples]

class Two(Task):
    def read(self, split, data_dir):
        return [Example(0, "[red]ab[/x]\\x1b[2J"), Example(1, "${oöps}")]

class Length(Metric):
    needs_references = False
    def statistics(self, outputs, examples):
        return [len(output) for output in outputs]
"""


def test_a_run_shows_scores_and_outputs_and_writes_only_under_runs_dir(cli, tmp_path):
    shown = cli("system=copy", "limit=4", "runs_dir=results").stdout
    [row] = leaderboard(tmp_path / "results")
    for wanted in ("n=4", f"{float(row['sari']):.3f}", "playing chess?", "leaderboard.csv"):
        assert wanted in shown
    assert [path.name for path in tmp_path.iterdir()] == ["results"]


def test_the_default_command_is_reflective_decoding_on_a_few_samples(models, cli, tmp_path):
    cli(*models.overrides())
    rows = [(row["task"], row["system"], row["n"]) for row in leaderboard(tmp_path / "runs")]
    assert rows == [("sample", f"rd@{name}", "5") for name in ("top", 30, 45)]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_gets_a_progress_bar_with_time_left(tmp_path):
    reader, writer = os.openpty()
    env = os.environ | {"TERM": "xterm"}
    subprocess.run([*COMMAND, "system=copy"], cwd=tmp_path, stderr=writer, env=env, check=True)
    shown = os.read(reader, 2**16).decode()
    os.close(reader)
    os.close(writer)
    assert "50/50" in shown and "left" in shown


def test_a_sweep_fills_one_leaderboard_and_logs_to_standard_error(cli, tmp_path):
    result = cli("-m", "system=copy,reference", "seed=0,1", "limit=3")
    assert len(leaderboard(tmp_path / "runs")) == 4
    assert "Launching 4 jobs" in result.stderr and "HYDRA" not in result.stdout
    assert [path.name for path in tmp_path.iterdir()] == ["runs"]


def test_a_sweep_takes_a_setting_that_its_systems_have_and_the_default_system_lacks(cli):
    plan = cli("-m", "system=paravmf,parace", "system.beam=2", "dry_run=true").stdout
    assert "paravmf" in plan and "parace" in plan


def test_a_rank_on_one_example_is_told_in_the_singular(cli, tmp_path):
    (tmp_path / "mine.txt").write_text("What is the best method to learn a new language?\n")
    printed = cli("system=outputs", "system.path=mine.txt", "limit=1", "metrics=[sari]").stdout
    assert "On the first example, outputs ranks 1 of 1 by sari." in printed


def test_a_changed_metric_gets_its_own_column(cli, tmp_path):
    cli("system=copy", "metrics=[bleu,sari]", "metric.bleu.lowercase=true")
    [row] = leaderboard(tmp_path / "runs")
    assert {"bleu@lowercase=True", "sari"} <= row.keys() and "bleu" not in row


@pytest.mark.parametrize(
    "arguments",
    [
        ["--help"],
        ["paraphrase", "--help"],
        ["list"],
        ["system=copy"],
        ["system=copy", "metrics=[bleu]"],
    ],
)
def test_light_commands_do_not_import_torch(cli, arguments):
    imports = cli(*arguments, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}).stderr.split()
    assert "hydra" in imports and "torch" not in imports


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("system=cpy", "Did you mean 'copy'? Choose from: bp_ce, bp_vmf, cgmh, "),
        ("task=qoura", "Did you mean 'quora'? Choose from: anlg, file, "),
        ("system=copy metrics=[blue]", "bleu, bleu2, bleurt, "),
        ("system=copy metric=bleu", "metrics=[bleu]"),
        ("system=copy metric.bleu.lower=true", "Did you mean 'lowercase'?"),
        ("system=copy split=dev", "Choose from: test"),
        ("system=copy +task.split=dev", "Sample has no settings; got 'split'"),
        ("system=copy task=null", "task needs a name"),
        ("system=copy limt=3", "Did you mean 'limit'?"),
        ("system=copy limit=0", "limit must be a whole number"),
        ("system=copy seed=0,1", "--multirun"),
        ("system.entropi=3", "Did you mean 'system.entropy'?"),
        ("system=copy runs_dir=café", """'runs_dir="café"'"""),
        ("paraphrse", "Did you mean 'paraphrase'?"),
        ("train recipe=backward", "Choose from: backward_lm"),
        ("paraphrase system=copy input=missing.txt", "Cannot read missing.txt"),
        ("paraphrase system=reference", "needs a task with references"),
    ],
)
def test_a_mistake_gets_a_message_and_no_traceback(cli, arguments, message):
    assert message in cli(*arguments.split(), succeeds=False).stderr


def test_a_command_may_follow_the_flags(cli, tmp_path):
    (tmp_path / "conf/system").mkdir(parents=True)
    (tmp_path / "conf/system/mine.yaml").write_text("_target_: bench.systems.Copy")
    assert "mine" in cli("--config-dir", "conf", "list").stdout


def test_names_for_objects_and_tuples_for_examples_are_refused():
    class Tuples(Task):
        def read(self, split, data_dir):
            return [("1", "A text.")]

    with pytest.raises(BenchError, match="as objects"):
        run("copy", "sample")
    with pytest.raises(BenchError, match=r"Tuples\.read must return"):
        Tuples().examples()


def test_a_system_task_and_metric_from_the_users_own_files(cli, tmp_path):
    files = {
        "mine.py": PLUGIN,
        "extra/system/shout.yaml": "_target_: mine.Shout\nending: ''",
        "extra/task/two.yaml": "_target_: mine.Two",
        "extra/metric/length.yaml": "_target_: mine.Length",
        "extra/tuning/shout_two.yaml": "# @package system\nending: '!!'",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-8")
    arguments = ["system=shout", "--config-dir", "extra", "task=two", "metrics=[length]"]
    shown = cli(*arguments, env=os.environ | {"PYTHONIOENCODING": "ascii"}).stdout
    [row] = leaderboard(tmp_path / "runs")
    assert (row["task"], row["system"], float(row["length"])) == ("two", "shout", 13)
    assert "[red]ab[/x]" in shown and r"${O\xd6PS}!!" in shown and "\x1b[2J" not in shown


def test_a_users_file_is_not_hidden_by_one_of_ours(cli, tmp_path):
    (tmp_path / "conf/metric").mkdir(parents=True)
    (tmp_path / "conf/metric/wer.yaml").write_text("_target_: bench.metrics.IoU\n")
    cli("--config-dir=conf", "system=copy", "metrics=[wer,novelty]", "+task.name=support")
    assert leaderboard(tmp_path / "runs")[0]["wer"] == "100.0000"
    assert "novelty" in cli("compare", "a=copy", "b=copy", "task=support").stdout


def test_a_users_metric_compares_under_the_name_of_one_of_ours(cli, tmp_path):
    (tmp_path / "conf/metric").mkdir(parents=True)
    (tmp_path / "conf/metric/wer.yaml").write_text("_target_: mine.Length\n")
    (tmp_path / "mine.py").write_text(PLUGIN + "    aggregate = lambda self, totals, n: 77.0\n")
    cli("--config-dir=conf", "system=copy", "metrics=wer", "limit=2")
    assert "77.0" in cli("compare", "--config-dir=conf", "a=copy", "b=copy", "metrics=wer").stdout
