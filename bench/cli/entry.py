"""`python -m bench [verb] key=value ...`: pick the verb, hand over to Hydra, report faults."""

import gc
import os
import re
import sys
from collections.abc import Callable
from functools import partial

import hydra
from hydra.errors import HydraException
from omegaconf import DictConfig
from omegaconf.errors import OmegaConfBaseException

from bench.cli.commands import COMMANDS, run_job
from bench.cli.display import show_logs
from bench.cli.experiments import run_experiment
from bench.cli.invocation import remember_command
from bench.cli.overrides import explain, key_of, prefer_users_files, prepare_overrides
from bench.cli.sweep import Sweep
from bench.core.errors import BenchError, unknown_name
from bench.version import __version__

_HYDRA_FLAGS_WITH_VALUE = {
    *("--cfg", "-c", "--package", "-p", "--info", "-i", "--experimental-rerun"),
    *("--config-path", "-cp", "--config-name", "-cn", "--config-dir", "-cd"),
}
_FIND_ROWS = {"compare", "diversity", "examples", "human export"}
_MULTIRUN = {"-m", "--multirun"}
_ONLY_SHOW = {"--help", "-h", "--hydra-help", "--cfg", "-c", "--info", "-i"}


def main() -> int:
    gc.freeze()  # Else all that was imported is searched for cycles again and again, and at exit.
    arguments = sys.argv[1:]
    if arguments == ["--version"]:
        print(f"paraphrase-bench {__version__}")
        return 0
    remember_command(arguments)
    try:
        flags, overrides = _split_flags(arguments)
        _dispatch(_pop_verb(overrides), flags, overrides)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Or the exit flush raises.
        return 1
    except (HydraException, OmegaConfBaseException) as error:
        return _fail(explain(error))
    except (BenchError, OSError) as error:
        return _fail(str(error))
    except KeyboardInterrupt:
        _fail("interrupted. Finished work is kept.")
        return 130
    return 0


def _pop_verb(arguments: list[str]) -> str:
    verb = arguments.pop(0) if arguments and arguments[0].isalpha() else "run"
    if verb == "human":
        if not arguments or not arguments[0].isalpha():
            raise BenchError("human is followed by export or import.")
        verb += f" {arguments.pop(0)}"
    if verb not in COMMANDS:
        raise unknown_name("command", verb, COMMANDS)
    return verb


def _split_flags(arguments: list[str]) -> tuple[list[str], list[str]]:
    """Hydra wants its overrides in one stretch; users put `--config-dir` anywhere."""
    flags: list[str] = []
    overrides: list[str] = []
    for argument in (p for a in arguments for p in (a.split("=", 1) if a[:1] == "-" else [a])):
        is_value = bool(flags) and flags[-1] in _HYDRA_FLAGS_WITH_VALUE
        (flags if argument.startswith("-") or is_value else overrides).append(argument)
    return flags, overrides


def _dispatch(verb: str, flags: list[str], overrides: list[str]) -> None:
    if verb in _FIND_ROWS:  # There `task` is a label, not a file.
        overrides = [re.sub("^task=", "task_name=", override) for override in overrides]
    if {"--config-name", "-cn", "--config-path", "-cp"} & set(flags):
        raise BenchError("A verb has its own primary config. Add your files with --config-dir.")
    flags, overrides = prefer_users_files(flags), prepare_overrides(overrides)
    keys, fetching = set(map(key_of, overrides)), verb == "fetch"
    job = ("train" if "recipe" in keys else "run") if fetching else verb
    is_experiment = job == "run" and any(o.startswith("experiment=") for o in overrides)
    is_sweep = fetching or is_experiment or "hydra/launcher" in keys or _MULTIRUN & set(flags)
    if is_experiment and (_ONLY_SHOW & set(flags) or "hydra/sweeper" in keys):
        raise BenchError(
            "An experiment takes no such flag or sweeper. Its settings are in its YAML file."
        )
    if is_sweep and "hydra/sweeper" not in keys and not _ONLY_SHOW & set(flags):
        work = partial(_sweep, job, overrides, is_experiment, fetching)
        _with_search_path([flag for flag in flags if flag not in _MULTIRUN], work)
    else:
        if _ONLY_SHOW & set(flags):  # Hydra cannot show a sweep.
            flags = [flag for flag in flags if flag not in _MULTIRUN]
        _launch(job.replace(" ", "_"), [*flags, *overrides], partial(run_job, verb))


def _with_search_path(flags: list[str], work: Callable[[], None]) -> None:
    """Do `work` inside a job with no settings, which is the way to have Hydra read its flags."""
    raised: list[Exception] = []

    def job(_: DictConfig) -> None:
        try:
            work()
        except Exception as error:  # Past Hydra, which would add a line of its own.
            raised.append(error)

    _launch("common", flags, job)
    if raised:
        raise raised[0]


def _launch(config_name: str, arguments: list[str], work: Callable[[DictConfig], None]) -> None:
    @hydra.main(config_path="pkg://bench.conf", config_name=config_name, version_base="1.3")
    def job(config: DictConfig) -> None:
        work(config)

    os.environ["HYDRA_FULL_ERROR"] = "1"  # Hydra then raises, and `main` does the reporting.
    sys.argv = ["python -m bench", *arguments]
    job()


def _sweep(verb: str, overrides: list[str], is_experiment: bool, fetching: bool) -> None:
    show_logs()
    of_hydra = [o for o in overrides if re.match("hydra[./]", key_of(o))]
    overrides = [o for o in overrides if o not in of_hydra]
    sweep = Sweep(of_hydra, fetching)
    try:
        if is_experiment:
            run_experiment(sweep, overrides)
        else:
            sweep.run(verb, overrides)
    except BenchError as error:
        sweep.finish(error)
    sweep.finish()


def _fail(message: str) -> int:
    print(f"error: {message}", file=sys.stderr)
    return 1
