"""What a sweep's jobs share on disk: how each one ended, and the precision."""

from dataclasses import dataclass
from pathlib import Path

from bench.core.hardware import choose_hardware
from bench.core.storage import locked, safe_name
from bench.core.stored import read, read_if_there, write
from bench.store.table_plan import PlannedRun


@dataclass(frozen=True)
class Outcome:
    failure: str | None = None
    skipped: str | None = None  # Why.
    model: str | None = None  # The folder of one that it trained.
    run: PlannedRun | None = None  # Where its scores lie, unless they await other shards.


@dataclass(frozen=True)
class SweepFolder:
    path: Path
    command: str | None = None  # The sweep's, for its runs to record.

    def write(self, job: int, outcome: Outcome) -> None:
        write(self.path / f"{job}.json", outcome)

    def read(self, job: int) -> Outcome | None:
        return read_if_there(self.path / f"{job}.json", Outcome)

    def precision(self, device: str, precision: str, prefers_int8: bool = False) -> str:
        """The first job to ask resolves `auto` for all: a login node may lack their GPUs.

        Otherwise shards, or a job requeued on another kind of node, would part into two folders.
        """
        if precision != "auto":
            return precision
        path = self.path / f"precision-{safe_name(device)}{'-int8' * prefers_int8}.json"
        with locked(self.path):
            if not path.exists():
                write(path, choose_hardware(device, prefers_int8=prefers_int8).precision)
            return read(path, str)
