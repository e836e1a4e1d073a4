import os
import random
import signal
import subprocess
import time
from types import SimpleNamespace

import pytest

from bench.data import Sample
from bench.runs import outcomes
from bench.runs.spec import Options, RunSpec, SystemSpec
from bench.systems import Copy, ReflectiveDecoding, ZeroShot
from support import COMMAND, STAND_INS, WITH_TESTS, leaderboard, wait_until

JOBLIB = ["hydra/launcher=joblib", "hydra.launcher.n_jobs=2"]
LITTLE = "limit=3 metrics=sari"  # Each worker would take a second to import the usual metrics.


@pytest.mark.parametrize("launcher", [["-m", "hydra.sweeper.max_batch_size=1"], JOBLIB])
def test_a_failed_job_is_named_and_loses_nothing_of_the_others(sweep, tmp_path, launcher):
    arguments = f"system=broken,copy,truncate {LITTLE}".split()
    message = sweep(*launcher, *arguments, succeeds=False).stderr
    assert f"1 of 3 jobs failed:\n  system=broken {LITTLE}\n    its weights are missing" in message
    assert [row["system"] for row in leaderboard(tmp_path / "runs")] == ["copy", "truncate"]


def test_jobs_that_joblib_drops_with_a_killed_worker_are_still_run(sweep, tmp_path):
    arguments = f"system=killed,copy,reference,truncate {LITTLE}".split()
    result = sweep(*JOBLIB, *arguments, succeeds=False)
    assert f"system=killed {LITTLE}\n    It was killed" in result.stderr
    scored = {row["system"] for row in leaderboard(tmp_path / "runs")}
    lost = {"copy", "reference", "truncate"} - scored
    assert len(lost) <= 1  # joblib also kills the other worker, whichever job it has.
    for system in lost:
        assert f"system={system} {LITTLE}\n    It was killed" in result.stderr


@pytest.mark.skipif(os.name != "posix", reason="kills a process group")
def test_a_sweep_killed_at_random_moments_ends_as_an_unbroken_one(sweep, tmp_path):
    arguments = ["system=shuffle", "system.pause=0.1", "seed=0,1", "metrics=[bleu]", "limit=24"]
    rng, log = random.Random(0), tmp_path / "generated"
    log.touch()
    for _ in range(3):
        command = [*COMMAND, *STAND_INS, *arguments, *JOBLIB, "shards=2"]
        with subprocess.Popen(command, cwd=tmp_path, env=WITH_TESTS, start_new_session=True) as job:
            size = log.stat().st_size
            wait_until(lambda size=size: log.stat().st_size > size or job.poll() is not None)
            time.sleep(rng.uniform(0, 0.4))
            if job.poll() is None:
                os.killpg(job.pid, signal.SIGKILL)
    sweep(*arguments, *JOBLIB, "shards=2")
    sweep("-m", *arguments, "runs_dir=unbroken")
    assert leaderboard(tmp_path / "runs") == leaderboard(tmp_path / "unbroken")
    assert len(leaderboard(tmp_path / "runs")) == 6


def test_a_pair_that_makes_no_sense_is_skipped_with_its_reason(cli, tmp_path):
    (tmp_path / "de.txt").write_text("Der Hund schläft.\n", encoding="utf-8")
    task = ["task=file", "task.path=de.txt", "task.lang=de"]
    message = cli("-m", "system=rd,paravmf,reference,copy", *task).stderr
    for reason in ("rd knows en, and file is in de", "paravmf knows en and fr", "reference needs"):
        assert f"Skipped: {reason}" in message
    assert [row["system"] for row in leaderboard(tmp_path / "runs")] == ["copy"]
    assert "Every job was skipped" in cli("-m", "system=rd", *task, succeeds=False).stderr


def test_a_system_suits_its_kind_of_task_and_a_users_models_any_language():
    task = Sample()
    task.kind = "infilling"
    unsuited, suited = (
        RunSpec(SystemSpec.of(s), task, [], Options()) for s in (ZeroShot(), Copy())
    )
    assert "is for paraphrasing" in unsuited.why_unsuited()
    assert suited.why_unsuited() is None
    assert ReflectiveDecoding("my/french", "my/reversed").languages() is None


def test_the_first_job_resolves_the_precision_for_all(tmp_path, monkeypatch):
    nodes = iter(["bfloat16", "float32"])
    monkeypatch.setattr(
        outcomes, "choose_hardware", lambda *_, **__: SimpleNamespace(precision=next(nodes))
    )
    found = [
        outcomes.SweepFolder(tmp_path).precision("auto", p) for p in ("auto", "auto", "float32")
    ]
    assert found == ["bfloat16", "bfloat16", "float32"]


def test_training_is_swept_too(cli, tmp_path):
    arguments = ["recipe=toy", "recipe.size=-1,2", "seed=0,1", "precision=float32"]
    result = cli("train", "-m", *STAND_INS, *arguments, env=WITH_TESTS, succeeds=False)
    assert "2 of 4 jobs failed" in result.stderr and len(list(tmp_path.glob("runs/model*"))) == 2


def test_a_recipe_must_be_one(cli):
    error = cli("train", *STAND_INS, "recipe=toy", "recipe._target_=builtins.dict", succeeds=False)
    assert "must be a subclass of Recipe" in error.stderr


def test_fetch_downloads_once_and_a_sweep_then_needs_no_server(cli, tmp_path, server, shared_data):
    files = [shared_data / "paranmt" / f"test-{side}-sents.txt" for side in ("ref", "para")]
    server.replies += [file.read_bytes() for file in files]
    arguments = ["system=copy,truncate", "task=paranmt", f"task.url='{server.url}'", "data_dir=d"]
    cli("fetch", *arguments, "seed=0,1", "limit=3", "hydra/launcher=slurm")
    assert server.requests == 2 and not (tmp_path / "runs/leaderboard.csv").exists()
    cli("-m", *arguments, "limit=3")
    assert server.requests == 2 and len(leaderboard(tmp_path / "runs")) == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("hydra/launcher=slurm hydra.launcher.timeout_min=2", "told to stop as it starts"),
        ("hydra/launcher=slurm hydra.launcher.nodes=2", "shards=N"),
        ("-m system=copy,rd system.entropy=3", "Unknown setting 'system.entropy'"),
        ("-m system=copy limit=3,0", "limit must be"),
        ("-m system=copy selections=top,best", "selections takes"),
        ("-m system=copy --config-name=mine", "Add your files with --config-dir"),
        ("system=copy shards=2", "or -m to run them all"),
    ],
)
def test_a_sweep_that_cannot_work_is_refused_before_any_job(cli, tmp_path, arguments, message):
    assert message in cli(*arguments.split(), succeeds=False).stderr
    assert not list(tmp_path.glob("runs/sample"))
