"""The work that a sweep spreads: a run, a training, and fetching what either needs."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from hydra.utils import get_object
from omegaconf import DictConfig, ListConfig

from bench.checks import dismissed_kinds
from bench.cli.building import (
    as_list,
    build,
    build_metrics,
    check_metric_names,
    data_dir,
    instantiate,
    runs_dir,
)
from bench.cli.correlation_command import load_correlation
from bench.cli.display import show_run
from bench.cli.invocation import typed_command
from bench.cli.outcomes import SweepFolder
from bench.core.errors import BenchError, require_int, require_limit
from bench.data import Task
from bench.models.files import ModelFiles
from bench.run_folder import RunFolder
from bench.runs.pipeline import run, score_published
from bench.runs.scoring import Scorer
from bench.runs.shards import check_shard
from bench.runs.suitability import why_unsuited
from bench.selection import CHECKED, critic, default_selections
from bench.systems import System
from bench.systems.fine_tuned import Untrained

_AS_THEY_ARE = ("split", "limit", "seed", "shards", "shard", "published")


class Skipped(BenchError):
    """In a sweep, a pair of a system and a task that makes no sense."""


def check_run(config: DictConfig) -> None:
    """What can be refused without loading anything."""
    require_limit(config.limit)
    check_shard(config.get("shards", 1), config.get("shard"))
    check_metric_names(config)
    dismissed_kinds(as_list(config.get("dismiss") or ListConfig([])))


def run_system(config: DictConfig, sweep: SweepFolder | None = None) -> dict[str, Any]:
    """Returns where its scores lie, or nothing if they await other shards."""
    task = build(config, "task", Task)
    if place := config.get("published_run"):  # An experiment has matched and unpacked it.
        folder = RunFolder(runs_dir(config) / place)
        examples = task.examples(config.split, data_dir(config))
        settings = _scoring_settings(config, task)
        scorer = Scorer(task.lang, task.kind, **settings, needs_critic=_needs_critic(config))
        result = score_published(folder, task, examples, config.limit, scorer)
    else:
        system = build(config, "system", System)
        if sweep:
            skip_unsuited(config, system, task)
        result = run(
            system,
            task,
            precision=_precision(config, sweep if system.uses_torch else None),
            runs_dir=runs_dir(config),
            data_dir=data_dir(config),
            command=sweep.command if sweep else typed_command(),
            **{key: config[key] for key in _AS_THEY_ARE if key in config},
            **_scoring_settings(config, task),
        )
    if not result.rows:
        return {}
    show_run(task.name, result)
    return {
        "folder": RunFolder(result.folder).place,
        "n": len(result.examples),
        "selections": [row.selection for row in result.rows],
        "columns": list(result.rows[0].scores),
    }


def train_model(config: DictConfig, sweep: SweepFolder | None = None) -> dict[str, Any]:
    recipe, seed = instantiate(config.recipe, "recipe"), require_int("seed", config.seed, 0)
    folder = recipe.train(runs_dir(config), seed, config.device, _precision(config, sweep))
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
        skip_unsuited(config, system, task)
        system.fetch()
    examples = task.examples(config.split, data_dir(config))[: require_limit(config.limit)]
    for metric in build_metrics(config, task.default_metrics):
        metric.under(task.lang, config.normalize, "cpu").check(examples)  # This opens its model.
    for name in critic_models(config, task):
        ModelFiles(name).fetch()
    return {}


def skip_unsuited(config: DictConfig, system: System, task: Task) -> None:
    examples = task.examples(config.split, data_dir(config)) if system.sees_references else []
    if reason := why_unsuited(system, task, examples[: require_limit(config.limit)]):
        raise Skipped(reason)


def critic_models(config: DictConfig, task: Task) -> Sequence[str]:
    """Those that a run's selections need."""
    names = _selections(config) or default_selections(_needs_critic(config), task.lang)
    return critic.MODELS if CHECKED in names else ()


def _selections(config: DictConfig) -> list[Any] | None:
    return None if config.selections is None else as_list(config.selections)


def _needs_critic(config: DictConfig) -> bool:
    """By its class, since a published row's system is never built."""
    return bool(getattr(get_object(config.system._target_), "needs_critic", False))


def _scoring_settings(config: DictConfig, task: Task) -> dict[str, Any]:
    return {
        "metrics": build_metrics(config, task.default_metrics),
        "selections": _selections(config),
        "device": config.device,
        "normalize": config.normalize,
        "dismiss": None if config.get("dismiss") is None else as_list(config.dismiss),
    }


def _precision(config: DictConfig, sweep: SweepFolder | None) -> str:
    return sweep.precision(config.device, config.precision) if sweep else str(config.precision)
