"""task -> system -> selection -> metrics -> run folder -> leaderboard."""

import logging
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from bench.data import Example, Task
from bench.data.base import INFILLING
from bench.errors import BenchError, require_bool, require_int, require_limit
from bench.metrics import Metric, SelfBLEU, by_name
from bench.metrics.base import Conditions
from bench.metrics.formatting import formatting_differences
from bench.report.leaderboard import LEADERBOARD, rebuild_leaderboard
from bench.run_folder import RunFolder
from bench.runs.generation import generate_missing, lacking
from bench.runs.location import (
    choose_folder,
    describe,
    identity_of,
    introduce_split,
    why_not_published,
)
from bench.runs.scoring import Author, Row, score_and_store
from bench.runs.shards import check_shard, gather, share
from bench.runs.status import Status
from bench.runs.suitability import why_unsuited
from bench.selection import TOP, selection_names
from bench.storage import locked
from bench.systems import System
from bench.systems.attempt import hardware_for

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class RunResult:
    folder: Path
    leaderboard: Path
    split: str
    examples: list[Example]
    rows: list[Row]  # One for each selection; none while other shards have yet to end.


def run(
    system: System,
    task: Task,
    *,
    metrics: Sequence[Metric] | None = None,
    selections: Sequence[str | int] = ("top", 30, 45),
    split: str | None = None,
    limit: int | None = None,
    seed: int = 0,
    device: str = "auto",
    precision: str = "auto",
    runs_dir: str | Path = "runs",
    data_dir: str | Path | None = None,
    normalize: bool = False,
    shards: int = 1,
    shard: int | None = None,
    published: bool = True,
    command: str | None = None,
) -> RunResult:
    """Generate what the run's folder lacks, score its first `limit` examples, and list them.

    With `shards`, it generates one `shard` of them, and the last to end does the scoring.
    With `published`, it goes on from unpacked published outputs that have its hash.
    `command` is what `status` shows as the way to resume it.
    """
    check_shard(shards, shard)
    require_bool("published", published)
    metrics = _metrics_for(task, metrics, normalize, device)
    names, split = _selections_for(task, selections), split or task.splits[0]
    root = Path(runs_dir).expanduser()
    require_int("seed", seed, 0)
    require_limit(limit)
    examples = task.examples(split, data_dir)
    scored = examples[:limit]
    introduce_split(system, task, split, examples, len(scored))
    if system.sees_references and not all(example.references for example in scored):
        raise BenchError(f"The system '{system.name}' needs a task with references.")
    _check_metrics(metrics, scored, system.name, system.ranked)
    if reason := why_unsuited(system, task, scored):
        log.warning("%s", reason)

    hardware = hardware_for(system, device, precision)
    identity = identity_of(system, task, split, examples, seed, hardware)
    config = {
        "system": describe(system),
        "task": describe(task),
        "metrics": [describe(metric) for metric in metrics],
        "normalize": normalize,
        "selections": names,
        "split": split,
        "limit": limit,
        "seed": seed,
        "device": str(hardware.device) if hardware else None,
        "precision": identity["precision"],
    }
    folder = choose_folder(root, identity, len(scored), published)
    if publication := folder.read_publication():
        log.info("The first %d outputs are the published ones.", publication["examples"])
    elif published and not folder.exists() and (reason := why_not_published(root, identity)):
        log.info("%s", reason)
    label = ": ".join(filter(None, [system.supervision, system.describe_model()]))
    about = {"model": label, "control": system.is_control}
    write_manifest = partial(folder.write_manifest, identity, config, about)
    generate = partial(generate_missing, system, examples, seed=seed, hardware=hardware)
    watch = partial(Status, wanted=len(scored), command=command)
    everything = range(len(scored))
    if shards > 1:
        ours = share(len(scored), system.block_size, shards, shard or 0)
        part = folder.shard(shard or 0, shards)
        _generate_shard(generate, ours, folder, part, write_manifest, watch)
    with locked(folder.path):
        write_manifest()
        with watch(folder) as status:
            stored = gather(folder, status)
            if shards == 1:
                stored = generate(everything, folder=folder, status=status)
            if awaited := sum(index not in stored for index in everything):
                log.info("%d examples are left to other shards of %s", awaited, folder.path)
                status.awaits_shards = True
                return RunResult(folder.path, root / LEADERBOARD, split, scored, [])
            records = [stored[index] for index in everything]
            if all(record.error for record in records):
                raise BenchError(f"Every example failed. The first: {records[0].error}")
            remarks = Counter(filter(None, (system.remark(record.details) for record in records)))
            author = Author(system.name, system.ranked, dict(remarks))
            conditions = Conditions(task.lang, normalize)
            rows = score_and_store(author, stored, scored, names, metrics, conditions, folder)
    if not normalize:
        _warn_of_formatting(rows[0].outputs, scored, task.lang)
    return RunResult(folder.path, rebuild_leaderboard(root), split, scored, rows)


def score_published(
    folder: RunFolder,
    task: Task,
    *,
    metrics: Sequence[Metric] | None,
    selections: Sequence[str | int],
    limit: int | None,
    device: str,
    data_dir: str | Path | None,
    normalize: bool,
) -> RunResult:
    """Score an unpacked published row without its system, whose models may not be here."""
    identity, publication = folder.read_manifest()["identity"], folder.read_publication()
    metrics = _metrics_for(task, metrics, normalize, device)
    scored = task.examples(identity["split"], data_dir)[:limit]
    _check_metrics(metrics, scored, identity["system"], publication["ranked"])
    remarks = Counter(r for i, r in publication["remarks"].items() if int(i) < len(scored))
    author = Author(identity["system"], publication["ranked"], dict(remarks))
    names, conditions = _selections_for(task, selections), Conditions(task.lang, normalize)
    with locked(folder.path):
        stored = folder.recover_records()
        rows = score_and_store(author, stored, scored, names, metrics, conditions, folder)
    leaderboard = rebuild_leaderboard(folder.path.parents[1])
    return RunResult(folder.path, leaderboard, identity["split"], scored, rows)


def _metrics_for(
    task: Task, metrics: Sequence[Metric] | None, normalize: bool, device: str
) -> list[Metric]:
    require_bool("normalize", normalize)
    chosen = map(by_name, task.default_metrics()) if metrics is None else metrics
    return [metric.under(task.lang, normalize, device) for metric in chosen]


def _selections_for(task: Task, selections: Sequence[str | int]) -> list[str]:
    names = selection_names(selections)
    return [TOP] if task.kind == INFILLING else names  # Observations are no source to be novel to.


def _generate_shard(
    generate: Callable[..., object],
    indices: Sequence[int],
    whole: RunFolder,
    part: RunFolder,
    write_manifest: Callable[[], object],
    watch: Callable[[RunFolder], Status],
) -> None:
    """The whole run's lock is held only briefly, so that shards work side by side."""
    with locked(whole.path):
        write_manifest()
        with watch(whole) as status:
            missing, status.awaits_shards = lacking(indices, gather(whole, status)), True
    with locked(part.path), watch(part) as status:
        generate(missing, folder=part, status=status)


def _warn_of_formatting(outputs: Sequence[str], examples: list[Example], lang: str) -> None:
    for difference in formatting_differences(outputs, [e.source for e in examples], lang):
        log.warning("%s That passes for rewording; set normalize=true.", difference)


def _check_metrics(
    metrics: list[Metric], examples: list[Example], system: str, ranked: bool
) -> None:
    """Whatever would stop the scoring must stop the run before the costly step."""
    columns = [metric.column for metric in metrics]
    if len(set(columns)) < len(columns):
        raise BenchError(f"Two metrics would share a column: {', '.join(columns)}.")
    for metric in metrics:
        if isinstance(metric, SelfBLEU) and not ranked:
            raise BenchError(f"{metric.name} needs several candidates; '{system}' gives one.")
        metric.check(examples)
