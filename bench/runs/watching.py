"""How each stored run is going. Nothing here takes a lock or writes, so jobs may be at work."""

import os
import socket
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from bench.core.errors import BenchError
from bench.run_folder import DAMAGE, RunFolder
from bench.runs.status import add_work, seconds_per_example

RUNNING, FINISHED = "running", "finished"
_QUIET_SECONDS = 1800  # A job on another machine that is silent for so long is taken for dead.


@dataclass(frozen=True)
class RunProgress:
    place: str  # `<task>/<run>`.
    state: str  # Running, finished, published, failed, interrupted, killed, unfinished or damaged.
    done: int = 0
    wanted: int | None = None  # Unknown for an old folder that was never scored.
    failed: int = 0
    seconds_left: float | None = None
    error: str | None = None
    command: str | None = None
    directory: str | None = None  # Where the command was given.


def watch_runs(runs_dir: str | Path) -> list[RunProgress]:
    root, found = Path(runs_dir).expanduser(), []
    for path in sorted(root.glob("[!.]*/*/run.json")):
        place = path.parent.relative_to(root).as_posix()
        try:
            found.append(_progress(RunFolder(path.parent), place))
        except (BenchError, *DAMAGE) as error:
            found.append(RunProgress(place, "damaged", error=str(error)))
    return found


def _progress(folder: RunFolder, place: str) -> RunProgress:
    folder.read_manifest()
    whole, parts = folder.read_status(), [part.read_status() for part in folder.shards()]
    stored, publication = folder.read_records_with_shards(), folder.read_publication()
    wanted = whole.get("wanted") or publication.get("examples") or folder.read_config()["limit"]
    if wanted is None and whole.get("state") == FINISHED:
        wanted = len(stored)
    if wanted and whole.get("state") == FINISHED:  # A limit may exceed the split.
        wanted = min(wanted, len(stored))
    records = [record for index, record in stored.items() if wanted is None or index < wanted]
    workers = sum(map(_is_alive, [whole, *parts]))
    states = [status.get("state") for status in [*parts, whole]]
    if workers:
        state = RUNNING
    elif whole.get("state") == FINISHED and not parts:
        state = "published" if (wanted or 0) <= publication.get("examples", -1) else FINISHED
    else:
        stopped = {RUNNING: "killed", "failed": "failed", "interrupted": "interrupted"}
        state = next((stopped[each] for each in states if each in stopped), "unfinished")
    pace, left = seconds_per_example(add_work(whole, *parts)), (wanted or 0) - len(records)
    errors = [status.get("error") for status in [*parts, whole]] + [r.error for r in records]
    return RunProgress(
        place,
        state,
        done=len(records),
        wanted=wanted,
        failed=sum(bool(record.error) for record in records),
        seconds_left=pace * left / max(workers, 1) if pace is not None and left > 0 else None,
        error=next(filter(None, errors), None),
        command=whole.get("command"),
        directory=whole.get("directory"),
    )


def _is_alive(status: dict[str, Any]) -> bool:
    """A job that is killed outright leaves its state as running."""
    if status.get("state") != RUNNING:
        return False
    if status.get("host") == socket.gethostname() and os.name == "posix":
        try:
            os.kill(status["pid"], 0)  # No signal is sent.
        except ProcessLookupError:
            return False
        except PermissionError:  # Another user's.
            pass
        return True
    silence = datetime.now(UTC) - datetime.fromisoformat(status["updated"])
    return silence.total_seconds() < max(_QUIET_SECONDS, 10 * (seconds_per_example(status) or 0))
