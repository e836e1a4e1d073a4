"""Launching jobs through any of Hydra's launchers, and learning how each one ended.

Hydra's own sweeper stops at the first failure, and tells nothing of the other jobs.
"""

import logging
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from hydra._internal.callbacks import Callbacks
from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.plugins import Plugins
from hydra.core.utils import JobReturn, JobStatus, configure_log
from hydra.types import HydraContext, RunMode
from omegaconf import DictConfig

from bench.cli import slurm
from bench.cli.commands import run_sweep_job
from bench.cli.dry_run import PlannedJob, is_dry, job_label, plan_job, show_plan
from bench.cli.invocation import typed_command
from bench.cli.jobs import check_run
from bench.cli.outcomes import FAILED, FINISHED, SKIPPED, Outcome, SweepFolder
from bench.cli.overrides import key_of
from bench.core.errors import BenchError
from bench.runs.shards import MOST_SHARDS

log = logging.getLogger(__name__)

Job = list[str]  # Overrides.

_UNSTARTED = Outcome(FAILED, "It never started; see the launcher's logs.")


class Sweep:
    """`hydra_overrides` choose the launcher. With `fetching`, jobs only download, here."""

    def __init__(self, hydra_overrides: Sequence[str], fetching: bool = False) -> None:
        self._loader, self.fetching = GlobalHydra.instance().config_loader(), fetching
        self._hydra = [*([] if fetching else hydra_overrides), "hydra.mode=MULTIRUN"]
        self._folder: SweepFolder | None = None
        self._ended: list[tuple[Job, Outcome]] = []
        self._planned: dict[tuple[str, ...], PlannedJob] = {}  # In a dry run.
        self._launched = 0

    def compose(self, config_name: str, overrides: Sequence[str]) -> DictConfig:
        """Keys that are swept keep their defaults."""
        arguments = [*self._hydra, *overrides]
        return self._loader.load_configuration(config_name, arguments, RunMode.MULTIRUN)

    def expand(self, overrides: Sequence[str]) -> list[Job]:
        """Every combination of the swept values. `shards=N` alone stands for all N shards."""
        parsed = OverridesParser.create(self._loader).parse_overrides(list(overrides))
        [jobs] = BasicSweeper.split_arguments(parsed, None)
        if not jobs:
            raise BenchError(f"These leave no job to run: {' '.join(overrides)}")
        if self.fetching:
            kept = (
                [o for o in job if key_of(o) not in ("seed", "shard", "shards")] for job in jobs
            )
            return [list(job) for job in dict.fromkeys(map(tuple, kept))]
        return [each for job in jobs for each in _all_shards(job)]

    def launch(self, verb: str, config_name: str, jobs: Sequence[Job]) -> list[Outcome]:
        if not jobs:
            return []
        master = self.compose(config_name, jobs[0])
        if slurm.is_slurm(master.hydra.launcher):
            slurm.check_settings(master.hydra.launcher)
        if is_dry(master):
            return [self._plan(config_name, job) for job in jobs]
        for job in jobs:  # A typo should not wait in a queue.
            config = self._loader.load_sweep_config(master, job) if job is not jobs[0] else master
            if verb == "run":
                check_run(config)
        configure_log(master.hydra.hydra_logging, master.hydra.verbose)
        outcomes: dict[int, Outcome] = {}
        while pending := [index for index in range(len(jobs)) if index not in outcomes]:
            batch = pending[: master.hydra.sweeper.get("max_batch_size")]
            ended = self._launch_batch(verb, master, [jobs[index] for index in batch])
            # When one of joblib's workers is killed, it drops the jobs that were still waiting.
            again = any(ended) and not slurm.is_slurm(master.hydra.launcher)
            for index, outcome in zip(batch, ended, strict=True):
                if outcome or not again:
                    outcomes[index] = outcome or _UNSTARTED
        self._ended += [(job, outcomes[index]) for index, job in enumerate(jobs)]
        return [outcomes[index] for index in range(len(jobs))]

    def finish(self, error: BenchError | None = None) -> None:
        """Name what was skipped, and raise if anything failed, or with `error`."""
        if self._planned and not error:
            return show_plan(list(self._planned.values()))
        for reason in dict.fromkeys(o.message for _, o in self._ended if o.state == SKIPPED):
            log.info("Skipped: %s", reason)
        failed = [(job, outcome) for job, outcome in self._ended if outcome.state == FAILED]
        if failed:
            lines = "".join(f"\n  {' '.join(job)}\n    {o.message}" for job, o in failed)
            raise BenchError(
                f"{len(failed)} of {len(self._ended)} jobs failed:{lines}\n{error or ''}".strip()
            )
        if error:
            raise error
        if all(outcome.state == SKIPPED for _, outcome in self._ended):
            raise BenchError("Every job was skipped.")
        if self.fetching:
            log.info("All that these jobs need is now on disk.")

    def _plan(self, config_name: str, job: Job) -> Outcome:
        """The shards of a run are listed as one job."""
        if (key := tuple(o for o in job if key_of(o) != "shard")) not in self._planned:
            config = self.compose(config_name, job)
            self._planned[key] = plan_job(config, job_label(config, job))
        model = self._planned[key].model
        return Outcome(FINISHED, result={"folder": str(model)} if model else {})

    def _launch_batch(self, verb: str, master: DictConfig, jobs: list[Job]) -> list[Outcome | None]:
        if self._folder is None:
            Path(master.hydra.sweep.dir).mkdir(parents=True, exist_ok=True)
            made = tempfile.mkdtemp(prefix="outcomes-", dir=master.hydra.sweep.dir)
            self._folder = SweepFolder(Path(made).resolve(), typed_command())
        context = HydraContext(self._loader, Callbacks(master))
        work = partial(run_sweep_job, "fetch" if self.fetching else verb, self._folder)
        launcher = Plugins.instance().instantiate_launcher(context, work, master)
        numbers = range(self._launched, self._launched + len(jobs))
        self._launched = numbers.stop
        launch = partial(launcher.launch, jobs, numbers.start)
        returns: Sequence[JobReturn] | None = None
        context.callbacks.on_multirun_start(config=master, config_name=master.hydra.job.config_name)
        try:
            is_slurm = slurm.is_slurm(master.hydra.launcher)
            returns = slurm.wait_for_queue(master.hydra.launcher, launch) if is_slurm else launch()
        except Exception as error:  # Each launcher has its own.
            if not any(map(self._folder.read, numbers)):
                raise BenchError(f"The launcher failed: {str(error).strip()}") from error
        context.callbacks.on_multirun_end(config=master, config_name=master.hydra.job.config_name)
        # A network file system may be slow to show a job's file, so what it returned comes first.
        known = {
            number: each.return_value
            for number, each in zip(numbers, returns or [], strict=False)
            if each.status == JobStatus.COMPLETED
        }
        return [known.get(number) or self._folder.read(number) for number in numbers]


def _all_shards(job: Job) -> list[Job]:
    values = {key_of(override): override.partition("=")[2] for override in job}
    count = values.get("shards", "")
    if "shard" in values or not count.isdecimal() or not 1 < int(count) <= MOST_SHARDS:
        return [job]
    return [[*job, f"shard={shard}"] for shard in range(int(count))]
