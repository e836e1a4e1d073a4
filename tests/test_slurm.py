"""Sweeps on a real SLURM."""

import subprocess

import pytest

import slurm_cluster
from support import COMMAND, STAND_INS, bench, leaderboard, read_csv, wait_until

pytestmark = [
    pytest.mark.large,
    pytest.mark.skipif(not slurm_cluster.is_available(), reason="needs root, and SLURM's packages"),
]
SLURM = [*STAND_INS, "hydra/launcher=slurm", "limit=12"]


@pytest.fixture(scope="module")
def cluster():
    with slurm_cluster.started() as running:
        yield running


@pytest.fixture
def submit(cluster, tmp_path):
    options = {"cwd": tmp_path, "env": cluster.env, "prefix": [*cluster.prefix, "timeout", "300"]}
    return lambda *arguments, **more: bench(*SLURM, *arguments, **options, **more)


def test_a_sharded_experiment_trains_then_runs_and_equals_a_local_one(submit, sweep, tmp_path):
    submit("experiment=toy", "shards=2", "precision=float32")
    assert len(list(tmp_path.glob("runs/.hydra/*/.submitit/*/*_result.pkl"))) == 1 + 4
    on_slurm = read_csv(tmp_path / "runs/tables/toy/table.csv")
    (tmp_path / "runs").rename(tmp_path / "slurm")
    sweep("experiment=toy", "limit=12", "precision=float32")
    assert on_slurm == read_csv(tmp_path / "runs/tables/toy/table.csv") and on_slurm[0]["sari"]


@pytest.mark.parametrize("how", ["scontrol requeue", "scancel --signal=USR2"])
def test_a_requeued_job_resumes(cluster, sweep, tmp_path, how):
    """As when it is preempted, and when it is warned of its time limit."""
    arguments = ["system=shuffle", "system.hold_at=7"]
    (tmp_path / "hold").touch()
    command = [*cluster.prefix, "timeout", "300", *COMMAND, *SLURM, *arguments]
    with subprocess.Popen(command, cwd=tmp_path, env=cluster.env) as process:
        wait_until((tmp_path / "holding").exists)
        job = cluster.call("squeue", "--noheader", "--format=%i", "--states=RUNNING").strip()
        cluster.call(*how.split(), job)
        wait_until(lambda: "PENDING" in cluster.call("squeue", "--format=%T"))
        (tmp_path / "hold").unlink()
    assert process.returncode == 0
    assert "Reusing 6 stored" in "".join(p.read_text() for p in tmp_path.rglob("*_log.err"))
    generated = (tmp_path / "generated").read_text().split()
    assert len(generated) == len(set(generated)) == 12
    sweep(*arguments, "limit=12", "runs_dir=unbroken")
    assert leaderboard(tmp_path / "runs") == leaderboard(tmp_path / "unbroken")


def test_a_job_that_fails_or_is_killed_loses_nothing_of_the_others(submit, tmp_path):
    message = submit("system=killed,broken,copy,truncate", succeeds=False).stderr
    assert [row["system"] for row in leaderboard(tmp_path / "runs")] == ["copy", "truncate"]
    failures = message.partition("2 of 4 jobs failed")[2]
    assert all(w in failures for w in ("system=killed", "It was killed", "weights are missing"))
    assert "Bypassing sacct" not in message


def test_a_refused_submission_gives_slurms_reason(submit):
    result = submit("system=copy", "hydra.launcher.partition=nowhere", succeeds=False)
    assert "Invalid partition" in result.stderr
