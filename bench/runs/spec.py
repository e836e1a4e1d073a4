"""What a job is asked to do. Making a spec reads no data and loads no model."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Self

import bench.systems
from bench.checks import dismissed_kinds
from bench.core.errors import BenchError
from bench.core.hardware import INT8
from bench.core.validation import Count, Location, Whole, between, check_fields
from bench.data import Example, Task
from bench.metrics import Metric
from bench.selection import selection_names
from bench.store.catalogue import with_recipes
from bench.store.identity import Described, Method, deciding_settings, describe, our_class
from bench.systems import System

if TYPE_CHECKING:  # It imports torch.
    from bench.training.recipe import Recipe

MOST_SHARDS = 1000  # SLURM's default limit for an array.


@dataclass(frozen=True, kw_only=True)
class Options:
    """`docs/runs.md` describes them. A training takes those that it needs."""

    split: str | None = None
    limit: Count | None = None
    seed: Whole = 0
    normalize: bool = True
    selections: Sequence[str | int] | None = None  # None takes the usual ones for the system.
    device: str = "auto"
    precision: str = "auto"
    shards: Annotated[int, between(1, MOST_SHARDS)] = 1
    shard: Whole | None = None
    dismiss: str | Sequence[str] | None = None  # None keeps those that a row remembers.
    published: bool = True
    runs_dir: Location = "runs"
    data_dir: Location | None = None
    command: str | None = None  # What `status` shows as the way to resume it.
    is_in_sweep: bool = False  # If so, a metric that does not suit the run is left out.
    is_remote: bool = False  # Whether it will run on other nodes than the one that plans it.

    def __post_init__(self) -> None:
        check_fields(self, "")
        dismissed_kinds(self.dismiss or ())
        if self.selections is not None:
            selection_names(self.selections)
        shard, shards = self.shard, self.shards
        if shard is None and shards > 1:
            raise BenchError(
                f"shards={shards} needs shard=0 to {shards - 1}, or -m to run them all."
            )
        if shard is not None and shard >= shards:
            raise BenchError(f"shard counts from 0, so must be under shards={shards}; got {shard}.")

    @property
    def root(self) -> Path:
        return Path(self.runs_dir).expanduser()

    def on_any_node(self, prefers_int8: bool = False) -> list[Self]:
        """A login node cannot tell what `auto` will be on the cluster's nodes, and has no GPU."""
        if not self.is_remote:
            return [self]
        possible = ["bfloat16", "float32", *([INT8] if prefers_int8 else [])]
        precisions = possible if self.precision == "auto" else [self.precision]
        return [replace(self, device="cpu", precision=precision) for precision in precisions]


@dataclass(frozen=True)
class SystemSpec:
    """A system that may not be buildable yet, since its model has still to be trained."""

    described: Described
    build: Callable[..., System]  # It takes the folders of trained models, by setting.

    @classmethod
    def of(cls, system: System) -> Self:
        return cls(describe(system), lambda: system)

    @cached_property
    def built(self) -> System:
        return self.build()

    @property
    def our_class(self) -> type[Any] | None:
        return our_class(self.described.get("_target_"), bench.systems)


@dataclass(frozen=True, eq=False)
class TrainSpec:
    recipe: "Recipe"
    described: Described  # As a published row records it.
    options: Options
    label: str = ""


@dataclass(frozen=True, eq=False)
class RunSpec:
    system: SystemSpec
    task: Task
    metrics: Sequence[Metric]
    options: Options
    label: str = ""
    trained: Mapping[str, TrainSpec] = field(default_factory=dict)  # By the system's setting.

    @property
    def split(self) -> str:
        return self.options.split or self.task.splits[0]

    @cached_property
    def examples(self) -> list[Example]:
        """The whole split."""
        return self.task.examples(self.split, self.options.data_dir)

    @property
    def scored(self) -> list[Example]:
        return self.examples[: self.options.limit]

    @property
    def method(self) -> Method | None:
        """None for a user's own class, which no published row can be of."""
        if not (kind := self.system.our_class):
            return None
        recipes = {setting: training.described for setting, training in self.trained.items()}
        return Method(
            task=self.task.name,
            split=self.split,
            lang=self.task.lang,
            kind=kind.__name__,
            revision=kind.revision,
            seed=self.options.seed,
            given=with_recipes(deciding_settings(self.system.described), recipes),
        )

    def but(self, **options: Any) -> Self:
        return replace(self, options=replace(self.options, **options))

    def why_unsuited(self) -> str | None:
        """A sweep skips a pair of a system and a task that makes no sense."""
        system, task = self.system.built, self.task
        if system.kinds is not None and task.kind not in system.kinds:
            kinds = " or ".join(system.kinds)
            return f"{system.name} is for {kinds}, and {task.name} is {task.kind}."
        if (languages := system.languages()) is not None and task.lang not in languages:
            known = " and ".join(languages)
            return f"{system.name} knows {known}, and {task.name} is in {task.lang}."
        if system.sees_references and not all(example.references for example in self.scored):
            return f"{system.name} needs references, and {task.name} has none."
        return None
