"""The work that a sweep spreads: a run, a training, and fetching what either needs."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from omegaconf import DictConfig

from bench.cli.building import (
    as_list,
    build,
    build_metrics,
    check_metric_names,
    data_dir,
    instantiate,
)
from bench.cli.correlation_command import load_correlation
from bench.cli.display import show_run
from bench.cli.outcomes import SweepFolder
from bench.data import Task
from bench.errors import BenchError, require_int, require_limit
from bench.runs import run
from bench.runs.shards import check_shard
from bench.runs.suitability import why_unsuited
from bench.systems import System
from bench.systems.fine_tuned import Untrained


class Skipped(BenchError):
    """In a sweep, a pair of a system and a task that makes no sense."""


def check_run(config: DictConfig) -> None:
    """What can be refused without loading anything."""
    require_limit(config.limit)
    check_shard(config.get("shards", 1), config.get("shard"))
    check_metric_names(config)


def run_system(config: DictConfig, sweep: SweepFolder | None = None) -> dict[str, Any]:
    """Returns where its scores lie, or nothing if they await other shards."""
    task, system = build(config, "task", Task), build(config, "system", System)
    if sweep:
        _skip_unsuited(config, system, task)
    result = run(
        system,
        task,
        metrics=build_metrics(config, task.default_metrics),
        selections=as_list(config.selections),
        split=config.split,
        limit=config.limit,
        seed=config.seed,
        device=config.device,
        precision=_precision(config, sweep if system.uses_torch else None),
        runs_dir=str(config.runs_dir),
        data_dir=data_dir(config),
        normalize=config.normalize,
        shards=config.get("shards", 1),
        shard=config.get("shard"),
    )
    if not result.rows:
        return {}
    show_run(task.name, result)
    return {
        "folder": "/".join(result.folder.parts[-2:]),
        "n": len(result.examples),
        "selections": [row.selection for row in result.rows],
        "columns": list(result.rows[0].scores),
    }


def train_model(config: DictConfig, sweep: SweepFolder | None = None) -> dict[str, Any]:
    recipe, seed = instantiate(config.recipe, "recipe"), require_int("seed", config.seed, 0)
    runs_dir = Path(str(config.runs_dir)).expanduser()
    folder = recipe.train(runs_dir, seed, config.device, _precision(config, sweep))
    print(folder)
    return {"folder": str(folder)}


def fetch_needs(config: DictConfig, sweep: SweepFolder | None = None) -> dict[str, Any]:
    if "judgements" in config:
        load_correlation(config)
        return {}
    if "recipe" in config:
        recipe = instantiate(config.recipe, "recipe")
        if not hasattr(recipe, "fetch"):
            raise BenchError(f"{config.recipe._target_} has no fetch method.")
        recipe.fetch()
        return {}
    task = build(config, "task", Task)
    with suppress(Untrained):  # It has nothing to fetch yet; its task and metrics have.
        system = build(config, "system", System)
        _skip_unsuited(config, system, task)
        system.fetch()
    examples = task.examples(config.split, data_dir(config))[: require_limit(config.limit)]
    for metric in build_metrics(config, task.default_metrics):
        metric.under(task.lang, config.normalize, "cpu").check(examples)  # This opens its model.
    return {}


def _skip_unsuited(config: DictConfig, system: System, task: Task) -> None:
    examples = task.examples(config.split, data_dir(config)) if system.sees_references else []
    if reason := why_unsuited(system, task, examples[: require_limit(config.limit)]):
        raise Skipped(reason)


def _precision(config: DictConfig, sweep: SweepFolder | None) -> str:
    return sweep.precision(config.device, config.precision) if sweep else str(config.precision)
