"""The steps of a plan. Each can tell what it would do, fetch what it needs, and do it."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar

from bench.core.errors import BenchError
from bench.core.hardware import choose_hardware
from bench.core.offline import NotFetched
from bench.core.storage import locked
from bench.models.files import ModelFiles, announce_downloads
from bench.publishing.unpacking import unpack_split
from bench.report.leaderboard import write_leaderboard
from bench.report.ranking import Standing
from bench.runs.admission import Author
from bench.runs.pace import expected_pace
from bench.runs.pipeline import Run, RunResult, listed
from bench.runs.scoring import Scorer
from bench.runs.spec import RunSpec, TrainSpec
from bench.selection import CHECKED, critic
from bench.store.catalogue import PublishedRow
from bench.store.folder import runs_of
from bench.store.records import lacking
from bench.systems.fine_tuned import Untrained

Spec = TypeVar("Spec", RunSpec, TrainSpec)

DONE, PUBLISHED, PARTLY_DONE, NEW, SKIPPED = "done", "published", "partly done", "new", "skipped"


class Skipped(BenchError):
    """In a sweep, a pair of a system and a task that makes no sense."""


@dataclass(frozen=True)
class Forecast:
    state: str
    done: int = 0
    wanted: int | None = None  # Unknown while the data is not here.
    seconds: float | None = None  # Of generating or training. Scoring is not timed.
    to_fetch: list[str] = field(default_factory=list)
    model: Path | None = None  # Where a finished training left it.
    reason: str = ""  # Why it is skipped.


class Step(Protocol):
    @property
    def label(self) -> str: ...

    def forecast(self) -> Forecast:
        """Call it within `no_downloads`. It loads no model and writes nothing."""

    def fetch(self) -> None:
        """Download all that `execute` needs, for a machine with no network."""

    def execute(self) -> object: ...


@dataclass(frozen=True)
class _OfSpec(Generic[Spec]):
    spec: Spec

    @property
    def label(self) -> str:
        return self.spec.label


class Train(_OfSpec[TrainSpec]):
    def forecast(self) -> Forecast:
        from bench.training.checkpoint import read_progress

        recipe, options = self.spec.recipe, self.spec.options
        to_fetch, steps = unfetched([recipe]), recipe.steps
        try:
            hardware = (choose_hardware(e.device, e.precision) for e in options.on_any_node())
            folders = (recipe.locate(options.root, options.seed, each) for each in hardware)
            folder = max(filter(None, folders), key=Path.exists, default=None)
        except NotFetched as absent:
            folder, to_fetch = None, [*to_fetch, str(absent)]
        if folder and recipe.is_trained(folder):
            return Forecast(DONE, steps, steps, 0, model=folder / "model")
        done, seconds = read_progress(folder) if folder else (0, 0.0)
        left = seconds / done * (steps - done) if done else None
        return Forecast(PARTLY_DONE if done else NEW, done, steps, left, to_fetch)

    def fetch(self) -> None:
        self.spec.recipe.fetch()

    def execute(self) -> Path:
        options = self.spec.options
        return self.spec.recipe.train(options.root, options.seed, options.device, options.precision)


@dataclass(frozen=True, eq=False)
class Generate(_OfSpec[RunSpec]):
    """Generate what the run's folder lacks, which may be nothing, and score it."""

    row: PublishedRow | None = None  # To unpack first, so that it may go on from there.

    @property
    def trainings(self) -> list[Train]:
        return list(map(Train, self.spec.trained.values()))

    def forecast(self) -> Forecast:
        spec = self.spec
        models = {setting: Train(each).forecast().model for setting, each in spec.trained.items()}
        if not all(models.values()):
            to_fetch = _scoring_needs(_scorer(spec, spec.system.our_class))
            return Forecast(NEW, wanted=spec.options.limit, to_fetch=to_fetch)
        system = spec.system.build(**{setting: str(path) for setting, path in models.items()})
        spec = replace(spec, system=spec.system.of(system))
        with suppress(NotFetched):  # The forecast names what is lacking.
            if reason := spec.why_unsuited():
                return Forecast(SKIPPED, seconds=0, reason=reason)
        on_nodes = spec.options.on_any_node(system.prefers_int8)
        possible = (_progress(replace(spec, options=each)) for each in on_nodes)
        ahead = max(possible, key=lambda forecast: forecast.done)
        return replace(ahead, to_fetch=[*ahead.to_fetch, *_scoring_needs(_scorer(spec, system))])

    def fetch(self) -> None:
        spec, system = self.spec, self.spec.system.our_class
        with suppress(Untrained):  # It has nothing to fetch yet; its task and metrics have.
            self.skip_if_unsuited()
            spec.system.built.fetch()
            system = type(spec.system.built)
        scorer, examples = _scorer(spec.but(device="cpu"), system), spec.scored
        for metric in (each for each in scorer.metrics if not each.why_unsuited(examples)):
            metric.check(examples)  # This opens its model.
        for name in _critic_models(scorer):
            ModelFiles(name).fetch()

    def skip_if_unsuited(self) -> None:
        if reason := self.spec.why_unsuited():
            raise Skipped(reason)

    def published_standings(self) -> list[Standing]:
        """Those of the published rows of its system. It needs none of the system's models."""
        spec, name = self.spec, self.spec.system.built.name
        alike = (row for row in self._unpacked_rivals if row.identity.system == name)
        root = spec.options.root
        if not (folders := {row.folder_in(root) for row in alike if not row.manifest.control}):
            return []
        standings = write_leaderboard(root, spec.task.name).standings
        return [s for s in standings if s.row.stored.folder in folders and s.cut.n == s.longest]

    def execute(self) -> RunResult:
        scorer = _scorer(self.spec, self.spec.system.built)
        _ = self._unpacked_rivals
        announce_downloads(self.spec.system.built.pretrained_models())
        return Run(self.spec).execute(scorer)

    @cached_property
    def _unpacked_rivals(self) -> list[PublishedRow]:
        """A run is ranked among the published rows of its split, and may go on from one of them."""
        spec = self.spec
        if not spec.options.published:
            return []
        return unpack_split(spec.task, spec.split, spec.examples, spec.options.root)


@dataclass(frozen=True, eq=False)
class TakePublished(_OfSpec[RunSpec]):
    """Score an unpacked published row without its system, whose models may not be here."""

    row: PublishedRow
    trainings = ()

    def forecast(self) -> Forecast:
        # The critic's choices are published too.
        to_fetch = unfetched(_scorer(self.spec, self.spec.system.our_class).metrics)
        try:
            wanted = len(self.spec.scored)
        except NotFetched as absent:
            wanted, to_fetch = self.spec.options.limit or 0, [str(absent), *to_fetch]
        return Forecast(PUBLISHED, wanted, wanted, 0, to_fetch)

    def fetch(self) -> None:
        Generate(self.spec).fetch()

    def execute(self) -> RunResult:
        spec, scored = self.spec, self.spec.scored
        scorer, folder = _scorer(spec, spec.system.our_class), self.row.folder_in(spec.options.root)
        remarks = publication.remarks if (publication := folder.read_publication()) else {}
        counted = Counter(remark for index, remark in remarks.items() if index < len(scored))
        author = Author(self.row.identity.system, self.row.ranked, dict(counted), is_ours=True)
        scorer.check(author, scored)
        with locked(folder.path):
            stored = folder.recover_records(spec.examples)
            if lacking(range(len(scored)), stored):
                raise BenchError(
                    f"{folder.path} has lost outputs. `python -m bench published` mends it."
                )
            split = spec.task.as_split(spec.split, spec.examples, len(scored))
            rows = scorer.score_and_store(author, stored, scored, split, folder)
        return listed(spec, folder, rows)


def unfetched(users: Iterable[Any]) -> list[str]:
    """Of the models that these systems, metrics or recipes name."""
    names = (name for each in users for name in each.pretrained_models())
    return [name for name in names if not ModelFiles(name).is_fetched()]


def _scorer(spec: RunSpec, system: object) -> Scorer:
    """`system` is only its class, if it cannot be built."""
    needs_critic = getattr(system, "needs_critic", False)
    least_soundness, task = getattr(system, "least_soundness", None), spec.task
    return Scorer(task.lang, task.kind, spec.metrics, spec.options, needs_critic, least_soundness)


def _critic_models(scorer: Scorer) -> Iterable[str]:
    can_read = scorer.conditions.lang == critic.LANGUAGE
    return critic.MODELS if CHECKED in scorer.selections and can_read else ()


def _scoring_needs(scorer: Scorer) -> list[str]:
    of_critic = [name for name in _critic_models(scorer) if not ModelFiles(name).is_fetched()]
    return [*unfetched(scorer.metrics), *of_critic]


def _progress(spec: RunSpec) -> Forecast:
    system, root = spec.system.built, spec.options.root
    wanted, done, folder, to_fetch = spec.options.limit, 0, None, unfetched([system])
    try:
        run, wanted = Run(spec), len(spec.scored)
        if any(runs_of(root, system.name, spec.task.name)):  # Else no weights need hashing.
            folder, done = run.folder, run.count_done(run.folder)
    except NotFetched as absent:
        to_fetch.append(str(absent))
    if folder and done == wanted:
        state = PUBLISHED if done <= folder.count_published() else DONE
        return Forecast(state, done, wanted, 0)
    pace = expected_pace(spec, folder)
    seconds = None if pace is None or wanted is None else pace.seconds * (wanted - done)
    return Forecast(PARTLY_DONE if done else NEW, done, wanted, seconds, to_fetch)
