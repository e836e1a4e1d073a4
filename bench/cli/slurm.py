"""Guarding a SLURM sweep: settings that cannot work, and jobs that die without a word."""

import logging
import os
import subprocess
import time
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from threading import Thread
from typing import TypeVar

from omegaconf import DictConfig

from bench.core.errors import BenchError

log = logging.getLogger(__name__)

Result = TypeVar("Result")

_SIGNAL_SLACK = 60  # SLURM may send a signal so many seconds early.
_FIRST_PAUSE, _LONGEST_PAUSE = 3, 60  # Seconds between looks at the queue.


def is_slurm(launcher: DictConfig) -> bool:
    return str(launcher._target_).endswith(".SlurmLauncher")


def check_settings(launcher: DictConfig) -> None:
    if launcher.timeout_min * 60 <= launcher.signal_delay_s + _SIGNAL_SLACK:
        raise BenchError(
            f"With hydra.launcher.timeout_min={launcher.timeout_min}, a job would be told to stop "
            f"as it starts: the warning comes up to {launcher.signal_delay_s + _SIGNAL_SLACK} "
            "seconds before the limit. Raise it, or lower hydra.launcher.signal_delay_s."
        )
    if launcher.nodes * launcher.tasks_per_node > 1:
        raise BenchError("A job is one process. Spread a run with shards=N, not nodes or tasks.")


def wait_for_queue(launcher: DictConfig, launch: Callable[[], Result]) -> Result | None:
    """What `launch` returns, or None once its jobs have all left the queue.

    Submitit gives up on all jobs when one is killed; without accounting, it waits for ever.
    """
    # From SLURM 22.05 to 23.02, srun does not inherit this from sbatch.
    if launcher.cpus_per_task:
        os.environ["SRUN_CPUS_PER_TASK"] = str(launcher.cpus_per_task)
    # Without accounting, it warns at every look. Its import would undo a level, but not a filter.
    logging.getLogger("submitit").addFilter(lambda record: record.levelno >= logging.ERROR)
    folder = Path(str(launcher.submitit_folder).partition("%")[0])
    earlier, future = _submitted(folder), _in_background(launch)
    pause, misses, look_at = _FIRST_PAUSE, 0, time.monotonic() + _FIRST_PAUSE
    while misses < 2:  # The second look gives a network file system time.
        time.sleep(0.2)
        if future.done() and not (future.exception() and _submitted(folder) - earlier):
            return future.result()
        if time.monotonic() >= look_at:
            jobs = _submitted(folder) - earlier
            misses = misses + 1 if jobs and not _any_queued(jobs) else 0
            pause = min(pause + 1, _LONGEST_PAUSE)
            look_at = time.monotonic() + pause
    return None


def _in_background(work: Callable[[], Result]) -> Future[Result]:
    """In a daemon thread, unlike an executor's, which Python would wait for at exit."""
    future: Future[Result] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    Thread(target=run, daemon=True).start()
    return future


def _submitted(folder: Path) -> set[str]:
    """The ids of jobs, or of their arrays."""
    names = (path.name.partition("_")[0] for path in folder.rglob("*_submitted.pkl"))
    return set(filter(str.isdecimal, names))


def _any_queued(jobs: set[str]) -> bool:
    command = ["squeue", "--all", "--noheader", "--format=%F", f"--user={os.getuid()}"]
    answer = subprocess.run(command, capture_output=True, text=True)
    if answer.returncode:
        log.warning("squeue failed, so the jobs count as queued: %s", answer.stderr.strip())
    return answer.returncode != 0 or not jobs.isdisjoint(answer.stdout.split())
