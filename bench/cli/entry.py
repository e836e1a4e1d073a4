"""`python -m bench [verb] key=value ...`: pick the verb, hand over to Hydra, report faults."""

import os
import re
import sys

import hydra
from hydra.errors import HydraException
from omegaconf import DictConfig
from omegaconf.errors import OmegaConfBaseException

from bench.cli.commands import COMMANDS, run_job
from bench.cli.overrides import explain, prefer_users_files, prepare_overrides
from bench.errors import BenchError, unknown_name
from bench.version import __version__

_HYDRA_FLAGS_WITH_VALUE = {
    *("--cfg", "-c", "--package", "-p", "--info", "-i", "--experimental-rerun"),
    *("--config-path", "-cp", "--config-name", "-cn", "--config-dir", "-cd"),
}


def main() -> int:
    arguments = sys.argv[1:]
    if arguments == ["--version"]:
        print(f"paraphrase-bench {__version__}")
        return 0
    try:
        verb = arguments.pop(0) if arguments and arguments[0].isalpha() else "run"
        if verb not in COMMANDS:
            raise unknown_name("command", verb, COMMANDS)
        flags, overrides = _split_flags(arguments)
        if verb in ("compare", "diversity"):  # There it is a label in the leaderboard, not a file.
            overrides = [re.sub("^task=", "task_name=", override) for override in overrides]
        _launch(verb, [*prefer_users_files(flags), *prepare_overrides(overrides)])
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


def _split_flags(arguments: list[str]) -> tuple[list[str], list[str]]:
    """Hydra wants its overrides in one stretch; users put `--config-dir` anywhere."""
    flags: list[str] = []
    overrides: list[str] = []
    for argument in arguments:
        is_value = bool(flags) and flags[-1] in _HYDRA_FLAGS_WITH_VALUE
        (flags if argument.startswith("-") or is_value else overrides).append(argument)
    return flags, overrides


def _launch(verb: str, arguments: list[str]) -> None:
    # Launchers pickle this function with all that it names, so it only calls an imported one.
    @hydra.main(config_path="pkg://bench.conf", config_name=verb, version_base="1.3")
    def job(config: DictConfig) -> None:
        run_job(verb, config)

    os.environ["HYDRA_FULL_ERROR"] = "1"  # Hydra then raises, and `main` does the reporting.
    sys.argv = ["python -m bench", *arguments]
    job()


def _fail(message: str) -> int:
    print(f"error: {message}", file=sys.stderr)
    return 1
