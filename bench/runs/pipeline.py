"""task -> system -> selection -> metrics -> run folder -> leaderboard."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from bench.component import Component
from bench.data import Example, Split, Task
from bench.data.base import INFILLING
from bench.errors import BenchError, require_bool, require_int, require_limit
from bench.hardware import Hardware
from bench.metrics import Metric, SelfBLEU, by_name
from bench.metrics.base import Conditions
from bench.metrics.formatting import formatting_differences
from bench.report.leaderboard import LEADERBOARD, rebuild_leaderboard
from bench.run_folder import RunFolder
from bench.runs.generation import generate_missing, lacking
from bench.runs.scoring import Row, score_and_store
from bench.runs.shards import check_shard, gather, share
from bench.runs.status import Status
from bench.runs.suitability import why_unsuited
from bench.selection import TOP, selection_names
from bench.storage import hash_json, locked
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
) -> RunResult:
    """Generate what the run's folder lacks, score its first `limit` examples, and list them.

    With `shards`, it generates one `shard` of them, and the last to end does the scoring.
    """
    check_shard(shards, shard)
    require_bool("normalize", normalize)
    chosen = map(by_name, task.default_metrics()) if metrics is None else metrics
    metrics = [metric.under(task.lang, normalize, device) for metric in chosen]
    names, split = selection_names(selections), split or task.splits[0]
    root = Path(runs_dir).expanduser()
    if task.kind == INFILLING:  # Novelty against the observations means nothing.
        names = [TOP]
    require_int("seed", seed, 0)
    require_limit(limit)
    examples = task.examples(split, data_dir)
    scored = examples[:limit]
    sources = [replace(example, references=()) for example in examples]
    system.see_split(
        Split(task.split_name(split), task.lang, sources, len(scored), task.blank_lines, task.kind)
    )
    _check(system, metrics, scored)
    if reason := why_unsuited(system, task, scored):
        log.warning("%s", reason)

    hardware = hardware_for(system, device, precision)
    identity = _identity(system, task, split, examples, seed, hardware)
    config = {
        "system": _describe(system),
        "task": _describe(task),
        "metrics": [_describe(metric) for metric in metrics],
        "normalize": normalize,
        "selections": names,
        "split": split,
        "limit": limit,
        "seed": seed,
        "device": str(hardware.device) if hardware else None,
        "precision": identity["precision"],
    }
    folder = RunFolder.of(root, identity)
    label = ": ".join(filter(None, [system.supervision, system.describe_model()]))
    about = {"model": label, "control": system.is_control}
    write_manifest = partial(folder.write_manifest, identity, config, about)
    generate = partial(generate_missing, system, examples, seed=seed, hardware=hardware)
    everything = range(len(scored))
    if shards > 1:
        ours = share(len(scored), system.block_size, shards, shard or 0)
        _generate_shard(generate, ours, folder, folder.shard(shard or 0, shards), write_manifest)
    with locked(folder.path):
        write_manifest()
        with Status(folder) as status:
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
            conditions = Conditions(task.lang, normalize)
            rows = score_and_store(system, records, scored, names, metrics, conditions, folder)
    if not normalize:
        _warn_of_formatting(rows[0].outputs, scored, task.lang)
    return RunResult(folder.path, rebuild_leaderboard(root), split, scored, rows)


def _generate_shard(
    generate: Callable[..., object],
    indices: Sequence[int],
    whole: RunFolder,
    part: RunFolder,
    write_manifest: Callable[[], object],
) -> None:
    """The whole run's lock is held only briefly, so that shards work side by side."""
    with locked(whole.path):
        write_manifest()
        with Status(whole) as status:
            missing, status.awaits_shards = lacking(indices, gather(whole, status)), True
    with locked(part.path), Status(part) as status:
        generate(missing, folder=part, status=status)


def _warn_of_formatting(outputs: Sequence[str], examples: list[Example], lang: str) -> None:
    for difference in formatting_differences(outputs, [e.source for e in examples], lang):
        log.warning("%s That passes for rewording; set normalize=true.", difference)


def _check(system: System, metrics: list[Metric], examples: list[Example]) -> None:
    """Whatever would stop the scoring must stop the run before the costly step."""
    columns = [metric.column for metric in metrics]
    if len(set(columns)) < len(columns):
        raise BenchError(f"Two metrics would share a column: {', '.join(columns)}.")
    if system.sees_references and not all(example.references for example in examples):
        raise BenchError(f"The system '{system.name}' needs a task with references.")
    for metric in metrics:
        if isinstance(metric, SelfBLEU) and not system.ranked:
            raise BenchError(f"{metric.name} needs several candidates; '{system.name}' gives one.")
        metric.check(examples)


def _identity(
    system: System,
    task: Task,
    split: str,
    examples: list[Example],
    seed: int,
    hardware: Hardware | None,
) -> dict[str, Any]:
    """All that changes the outputs, and nothing else: no limit, metric or path."""
    return {
        "task": task.name,
        "split": split,
        "lang": task.lang,
        "data": hash_json([[e.id, e.source, e.references] for e in examples]),
        "system": system.name,
        "class": type(system).__name__,
        "revision": system.revision,
        "block_size": system.block_size,
        "settings": system.fingerprint(),
        "seed": seed,
        "precision": hardware.precision if hardware else None,
    }


def _describe(component: Component) -> dict[str, Any]:
    kind = type(component)
    target = f"{kind.__module__}.{kind.__qualname__}"
    return {"_target_": target, "name": component.name, **component.settings}
