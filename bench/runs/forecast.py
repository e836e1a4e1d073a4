"""What a run would have to do. Nothing here loads a model, downloads or writes."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from bench.component import Component
from bench.data import Task
from bench.hub import is_fetched
from bench.offline import NotFetched, no_downloads
from bench.run_folder import RunFolder
from bench.runs.location import choose_folder, count_done, identity_of, introduce_split, runs_of
from bench.runs.status import add_work, seconds_per_example
from bench.systems import System
from bench.systems.attempt import hardware_for

DONE, PUBLISHED, PARTLY_DONE, NEW = "done", "published", "partly done", "new"


@dataclass(frozen=True)
class Forecast:
    state: str
    done: int = 0
    wanted: int | None = None  # Unknown while the data is not here.
    seconds: float | None = None  # Of generating or training. Scoring is not timed.
    to_fetch: list[str] = field(default_factory=list)


def forecast_run(
    system: System,
    task: Task,
    *,
    split: str | None,
    limit: int | None,
    seed: int,
    device: str,
    precision: str,
    runs_dir: Path,
    data_dir: str | Path | None,
    published: bool,
) -> Forecast:
    split, wanted, done, folder = split or task.splits[0], limit, 0, None
    to_fetch = models_to_fetch([system])
    try:
        with no_downloads():
            examples = task.examples(split, data_dir)
            wanted = len(examples[:limit])
            introduce_split(system, task, split, examples, wanted)
            if any(runs_of(runs_dir, task.name, system.name)):  # Else no weights need hashing.
                hardware = hardware_for(system, device, precision)
                identity = identity_of(system, task, split, examples, seed, hardware)
                folder = choose_folder(runs_dir, identity, wanted, published)
                done = count_done(folder, wanted)
            elif not system.uses_torch:
                system.fetch()  # Such as outputs that others have published.
    except NotFetched as lacking:
        to_fetch = list(dict.fromkeys([*to_fetch, str(lacking)]))
    if folder and done == wanted:
        is_published = done <= folder.read_publication().get("examples", 0)
        return Forecast(PUBLISHED if is_published else DONE, done, wanted, 0)
    pace = next((p for p in _paces(folder, runs_dir, task, system) if p is not None), None)
    seconds = None if pace is None or wanted is None else pace * (wanted - done)
    return Forecast(PARTLY_DONE if done else NEW, done, wanted, seconds, to_fetch)


def models_to_fetch(components: Iterable[Component]) -> list[str]:
    return lacking_models([name for each in components for name in each.pretrained_models()])


def lacking_models(names: Sequence[str]) -> list[str]:
    return [name for name in dict.fromkeys(names) if not is_fetched(name)]


def _paces(own: RunFolder | None, root: Path, task: Task, system: System) -> Iterator[float | None]:
    """Seconds an example, from the likest run to the least like: itself, its task, any task."""
    tasks = [task.name, *(path.name for path in sorted(root.glob("[!.]*/")))]
    others = [
        (manifest["settings"] | system.settings != manifest["settings"], name != task.name, folder)
        for name in dict.fromkeys(tasks)
        for folder, manifest in runs_of(root, name, system.name)
    ]
    ranked = [folder for *_, folder in sorted(others, key=lambda other: other[:2])]
    for folder in [own, *ranked] if own else ranked:
        shards = (part.read_status() for part in folder.shards())
        yield seconds_per_example(add_work(folder.read_status(), *shards))
