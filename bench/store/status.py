"""`status.json` and `published.json`: how a run ended, and who made it with what."""

from datetime import UTC, datetime
from typing import Any, Self

from pydantic import AwareDatetime, Field

from bench.core.stored import Stored

RUNNING, WAITING, FINISHED = "running", "waiting", "finished"
FAILED, INTERRUPTED = "failed", "interrupted"


class Environment(Stored):
    versions: dict[str, str]
    hardware: dict[str, Any] | None


class Status(Stored):
    generated: int = 0
    generation_seconds: float = 0.0
    environments: list[Environment] = Field(default=[])
    state: str | None = None  # A run that is killed outright is left as running.
    error: str | None = None
    updated: AwareDatetime = datetime.min.replace(tzinfo=UTC)  # Never, for an unpacked row.
    wanted: int | None = None
    interim: list[int] = Field(default=[])  # Sizes that were scored on the way, and will go.
    command: str | None = None
    directory: str | None = None  # Where the command was given.
    host: str | None = None
    pid: int | None = None

    @property
    def seconds_per_example(self) -> float | None:
        return self.generation_seconds / self.generated if self.generated else None

    @property
    def hardware(self) -> str:
        used = (each.hardware for each in self.environments if each.hardware)
        names = (
            f"{x['device']}, threads: {x['threads']}" if "threads" in x else x["device"]
            for x in used
        )
        return "; ".join(dict.fromkeys(names)) or "any"

    def plus(self, *others: Self) -> Self:
        """With the examples, seconds and environments of the others too."""
        parts, environments = (self, *others), list[Environment]()
        for part in parts:
            environments += [each for each in part.environments if each not in environments]
        return self.but(
            generated=sum(part.generated for part in parts),
            generation_seconds=sum(part.generation_seconds for part in parts),
            environments=environments,
        )


class Provenance(Stored):
    """How the suite made a run's first `examples` outputs."""

    examples: int
    command: str
    commit: str
    hardware: str
    ranked: bool
    recipes: dict[str, dict[str, Any]]  # By the setting of the system that takes the model.


class Publication(Provenance):
    remarks: dict[int, str]  # The system's, by example.
