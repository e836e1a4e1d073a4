"""`status.json`: how a run ended, how long it generated for, and with what."""

import logging
import os
import platform
import socket
import time
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from types import TracebackType
from typing import Any, Self

from bench.core.hardware import Hardware
from bench.run_folder import RunFolder
from bench.version import __version__

log = logging.getLogger(__name__)

_LIBRARIES = ("torch", "transformers", "tokenizers", "numpy", "sacrebleu", "nltk")
_SECONDS_BETWEEN_WRITES = 2
_TOTALS = ("generated", "generation_seconds")
_MIXED = (
    "This run began with other hardware or library versions (see status.json), "
    "so its outputs may differ from those of an unbroken run."
)


class Status:
    """A context manager. A run that is killed outright is left as `running`."""

    def __init__(self, folder: RunFolder, wanted: int, command: str | None) -> None:
        self._folder = folder
        job = {
            "wanted": wanted,
            "command": command,
            "directory": str(Path.cwd()),
        }
        process = {"host": socket.gethostname(), "pid": os.getpid()}
        self._status: dict[str, Any] = add_work(folder.read_status()) | job | process
        self._last_counted = self._last_written = time.monotonic()
        self.awaits_shards = False

    def __enter__(self) -> Self:
        self._write(state="running", error=None)
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        if isinstance(error, Exception):
            self._write(state="failed", error=str(error))
        elif error:
            self._write(state="interrupted")
        else:
            self._write(state="waiting" if self.awaits_shards else "finished")

    def add(self, shard: dict[str, Any]) -> None:
        """Count the work in a shard's status as this run's."""
        known = self._status["environments"]
        new = [each for each in shard.get("environments", []) if each not in known]
        if known and any(each["hardware"] for each in new):
            log.warning(_MIXED)
        self._write(**add_work(self._status, shard))

    def start_generating(self, hardware: Hardware | None) -> None:
        versions = {"paraphrase-bench": __version__, "python": platform.python_version()}
        versions |= {name: version for name in _LIBRARIES if (version := _installed(name))}
        environment = {"versions": versions, "hardware": hardware.describe() if hardware else None}
        known = self._status["environments"]
        if environment not in known:
            if known and hardware:
                log.warning(_MIXED)
            self._write(environments=[*known, environment])
        self._last_counted = time.monotonic()

    def count_generated(self, examples: int) -> None:
        now = time.monotonic()
        self._status["generated"] += examples
        self._status["generation_seconds"] += now - self._last_counted
        self._last_counted = now
        if now - self._last_written >= _SECONDS_BETWEEN_WRITES:
            self._write()

    def _write(self, **changes: Any) -> None:
        self._status |= changes | {"updated": datetime.now(UTC).isoformat(timespec="microseconds")}
        self._folder.write_status(self._status)
        self._last_written = time.monotonic()


def add_work(status: dict[str, Any], *others: dict[str, Any]) -> dict[str, Any]:
    """`status`, with the examples, seconds and environments of the others too."""
    environments: list[dict[str, Any]] = []
    for each in (status, *others):
        environments += [new for new in each.get("environments", []) if new not in environments]
    totals = {key: sum(each.get(key, 0) for each in (status, *others)) for key in _TOTALS}
    return status | totals | {"environments": environments}


def seconds_per_example(status: dict[str, Any]) -> float | None:
    return status["generation_seconds"] / status["generated"] if status.get("generated") else None


def _installed(library: str) -> str | None:
    try:
        return metadata.version(library)
    except metadata.PackageNotFoundError:
        return None
