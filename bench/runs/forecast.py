"""What a run would have to do. Nothing here loads a model, downloads or writes."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bench.core.offline import NotFetched, no_downloads
from bench.data import Task
from bench.models.files import ModelFiles
from bench.run_folder import RunFolder
from bench.runs.generation import lacking, with_retries_marked
from bench.runs.location import Job, choose_folder, runs_of
from bench.runs.status import add_work, seconds_per_example
from bench.systems import System

DONE, PUBLISHED, PARTLY_DONE, NEW = "done", "published", "partly done", "new"


@dataclass(frozen=True)
class Forecast:
    state: str
    done: int = 0
    wanted: int | None = None  # Unknown while the data is not here.
    seconds: float | None = None  # Of generating or training. Scoring is not timed.
    to_fetch: list[str] = field(default_factory=list)


def forecast_run(
    system: System, task: Task, settings: Mapping[str, Any], runs_dir: Path, published: bool
) -> Forecast:
    """`settings` are the other arguments of `Job`."""
    wanted, done, folder, to_fetch = settings["limit"], 0, None, models_to_fetch([system])
    try:
        with no_downloads():
            job = Job(system, task, **settings)
            wanted = len(job.scored)
            if any(runs_of(runs_dir, task.name, system.name)):  # Else no weights need hashing.
                folder = choose_folder(runs_dir, job.identity, wanted, published)
                records = with_retries_marked(system, folder.read_records_with_shards())
                done = wanted - len(lacking(range(wanted), records))
    except NotFetched as unfetched:
        to_fetch.append(str(unfetched))
    if folder and done == wanted:
        is_published = done <= folder.read_publication().get("examples", 0)
        return Forecast(PUBLISHED if is_published else DONE, done, wanted, 0)
    pace = next((p for p in _paces(folder, runs_dir, task, system) if p is not None), None)
    seconds = None if pace is None or wanted is None else pace * (wanted - done)
    return Forecast(PARTLY_DONE if done else NEW, done, wanted, seconds, to_fetch)


def models_to_fetch(users: Iterable[Any]) -> list[str]:
    """Those that these systems, metrics or recipes name."""
    names = (name for each in users for name in each.pretrained_models())
    return [name for name in names if not ModelFiles(name).is_fetched()]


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
