"""The command as it was typed, which a run records so that `status` can say what resumes it."""

import shlex
from collections.abc import Sequence

from bench.cli.overrides import key_of

_typed: str | None = None


def remember_command(arguments: Sequence[str]) -> None:
    """Without `runs_dir`, since the folder may be moved; and for all shards, not only this one."""
    global _typed
    kept = [argument for argument in arguments if key_of(argument) not in ("runs_dir", "shard")]
    if "shard" in map(key_of, arguments) and not {"-m", "--multirun"} & set(kept):
        kept.append("-m")
    _typed = shlex.join(["python", "-m", "bench", *kept])


def typed_command() -> str | None:
    """None in a process that a launcher started."""
    return _typed
