"""What a sweep's jobs share on disk: how each one ended, and the precision."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from bench.core.hardware import choose_hardware
from bench.core.storage import locked, read_json, safe_name, write_json

FINISHED, SKIPPED, FAILED = "finished", "skipped", "failed"


@dataclass(frozen=True)
class Outcome:
    state: str
    message: str = ""
    result: dict[str, Any] = field(default_factory=dict)


#: A job writes this first, so it stands if the job never ends.
KILLED = Outcome(
    FAILED, "It was killed, or ran out of time or memory. The same command resumes it."
)


@dataclass(frozen=True)
class SweepFolder:
    path: Path
    command: str | None = None  # The sweep's, for its runs to record.

    def write(self, job: int, outcome: Outcome) -> None:
        write_json(self.path / f"{job}.json", asdict(outcome))

    def read(self, job: int) -> Outcome | None:
        path = self.path / f"{job}.json"
        return Outcome(**read_json(path)) if path.exists() else None

    def precision(self, device: str, precision: str) -> str:
        """The first job to ask resolves `auto` for all: a login node may lack their GPUs.

        Otherwise shards, or a job requeued on another kind of node, would part into two folders.
        """
        if precision != "auto":
            return precision
        path = self.path / f"precision-{safe_name(str(device))}.json"
        with locked(self.path):
            if not path.exists():
                write_json(path, {"precision": choose_hardware(device).precision})
            return str(read_json(path)["precision"])
