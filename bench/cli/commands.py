"""What each verb does with its configuration."""

import logging
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from bench.cli.comparison_commands import compare_diversity, compare_rows
from bench.cli.correlation_command import correlate_metrics
from bench.cli.data_commands import export_split, report_leakage
from bench.cli.display import show_logs
from bench.cli.dry_run import is_dry, job_label, plan_job, show_plan
from bench.cli.examples_command import write_examples
from bench.cli.jobs import Skipped, fetch_needs, run_system, train_model
from bench.cli.listing import list_choices
from bench.cli.outcomes import FAILED, FINISHED, KILLED, SKIPPED, Outcome, SweepFolder
from bench.cli.paraphrase_command import paraphrase_input
from bench.cli.report_commands import human_export, human_import, report
from bench.cli.store_commands import merge_folder, pack_run, show_status, unpack_rows
from bench.core.errors import BenchError
from bench.core.hardware import reuse_freed_memory
from bench.data.base import default_data_dir

log = logging.getLogger(__name__)

OmegaConf.register_new_resolver("default_data_dir", default_data_dir, replace=True)
OmegaConf.register_new_resolver(
    "expanduser", lambda p: str(Path(str(p)).expanduser()), replace=True
)


def run_job(verb: str, config: DictConfig) -> None:
    _set_up_process()
    try:
        if is_dry(config):
            show_plan([plan_job(config, job_label(config, HydraConfig.get().overrides.task))])
        else:
            COMMANDS[verb](config)
    except BenchError as error:
        if HydraConfig.get().mode != RunMode.MULTIRUN:
            sys.exit(f"error: {error}")  # Past Hydra, which would add a line of its own.
        log.warning("This job failed: %s", error)  # Hydra reports only a sweep's first failure.
        raise


def run_sweep_job(verb: str, sweep: SweepFolder, config: DictConfig) -> Outcome:
    _set_up_process()
    number = HydraConfig.get().job.num
    sweep.write(number, KILLED)
    try:
        result = _JOBS[verb](config, sweep) if verb in _JOBS else COMMANDS[verb](config)
        outcome = Outcome(FINISHED, result=result or {})
    except Skipped as reason:
        outcome = Outcome(SKIPPED, str(reason))
    except (BenchError, OSError, OmegaConfBaseException) as error:
        log.warning("This job failed: %s", error)
        outcome = Outcome(FAILED, str(error))
    except Exception as error:
        if type(error).__name__ == "UncompletedJobError":  # Submitit's, for a job out of time.
            raise
        traceback.print_exc()
        outcome = Outcome(FAILED, f"{type(error).__name__}: {error}")
    sweep.write(number, outcome)
    return outcome


def _set_up_process() -> None:
    """In each job, since a launcher may have started a new process."""
    show_logs()
    reuse_freed_memory()


_JOBS = {"run": run_system, "train": train_model, "fetch": fetch_needs}
COMMANDS: dict[str, Callable[[DictConfig], dict[str, Any] | None]] = {
    **_JOBS,
    "paraphrase": paraphrase_input,
    "export": export_split,
    "leakage": report_leakage,
    "compare": compare_rows,
    "diversity": compare_diversity,
    "examples": write_examples,
    "correlate": correlate_metrics,
    "report": report,
    "published": unpack_rows,
    "pack": pack_run,
    "merge": merge_folder,
    "status": show_status,
    "list": list_choices,
    "human export": human_export,
    "human import": human_import,
}
