"""`dry_run=true`: what each job would have to do, and what is still to be fetched."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from omegaconf import DictConfig

from bench.cli.building import (
    build,
    build_metrics,
    choices,
    data_dir,
    hydra_node,
    instantiate,
    runs_dir,
)
from bench.cli.display import show_text
from bench.cli.jobs import Skipped, check_run, critic_models, skip_unsuited
from bench.cli.overrides import key_of
from bench.cli.slurm import is_slurm
from bench.core.errors import require_bool
from bench.core.hardware import choose_hardware
from bench.core.offline import NotFetched, no_downloads
from bench.core.progress import in_words
from bench.data import Task
from bench.models.files import ModelFiles
from bench.published.catalogue import published_rows
from bench.runs.forecast import (
    DONE,
    NEW,
    PARTLY_DONE,
    PUBLISHED,
    Forecast,
    forecast_run,
    models_to_fetch,
)
from bench.runs.status import seconds_per_example
from bench.systems import System

_SKIPPED = "skipped"


@dataclass(frozen=True)
class PlannedJob:
    label: str
    forecast: Forecast
    model: Path | None = None  # Where a finished training left it.


def is_dry(config: DictConfig) -> bool:
    return require_bool("dry_run", config.get("dry_run", False))


def job_label(config: DictConfig, overrides: Sequence[str]) -> str:
    """What it runs, and those of its overrides that tell it from the other jobs."""
    groups = [group for group in ("system", "task", "recipe") if group in config]
    telling = ("system.", "task.", "recipe.", "seed", "split", "precision")
    chosen = [f"{group}={choices(config)[group]}" for group in groups] or ["correlate"]
    kept = (o for o in overrides if key_of(o).startswith(telling) and not o.endswith("=null"))
    return " ".join([*chosen, *kept])


def plan_job(config: DictConfig, label: str) -> PlannedJob:
    if "recipe" in config:
        return _plan_training(config, label)
    if "judgements" in config:
        to_fetch = models_to_fetch(build_metrics(config, list))
        return PlannedJob(label, Forecast(NEW, to_fetch=to_fetch))
    check_run(config)
    task = build(config, "task", Task)
    try:
        forecast = _forecast_run(config, task)
    except Skipped as reason:
        return PlannedJob(f"{label}: {reason}", Forecast(_SKIPPED, seconds=0))
    metrics = (metric.under(task.lang) for metric in build_metrics(config, task.default_metrics))
    to_fetch = [*forecast.to_fetch, *models_to_fetch(metrics)]
    if not config.get("published_run"):  # The critic's choices are published too.
        to_fetch += [n for n in critic_models(config, task) if not ModelFiles(n).is_fetched()]
    return PlannedJob(label, replace(forecast, to_fetch=to_fetch))


def forecast_job(config: DictConfig) -> Forecast:
    """From the stored runs alone."""
    system, task = build(config, "system", System), build(config, "task", Task)
    settings = {key: config[key] for key in ("split", "limit", "seed")}
    settings["data_dir"], published = data_dir(config), config.get("published", True)
    forecasts = (
        forecast_run(system, task, settings | hardware, runs_dir(config), published)
        for hardware in _possible_hardware(config)
    )
    return max(forecasts, key=lambda forecast: forecast.done)


def _possible_hardware(config: DictConfig) -> list[dict[str, str]]:
    """A login node cannot tell what `auto` will be on the cluster's nodes, and has no GPU."""
    if not is_slurm(hydra_node(config).launcher):
        return [{"device": config.device, "precision": config.precision}]
    precisions = ["bfloat16", "float32"] if config.precision == "auto" else [config.precision]
    return [{"device": "cpu", "precision": precision} for precision in precisions]


def show_plan(jobs: Sequence[PlannedJob]) -> None:
    lines = [f"{'state':<12} {'done':>13} {'time left':>10}  job"]
    for job in jobs:
        ahead = job.forecast
        done = "" if ahead.state == _SKIPPED else f"{ahead.done}/{ahead.wanted or '?'}"
        time = "?" if ahead.seconds is None else in_words(ahead.seconds) if ahead.seconds else ""
        lines.append(f"{ahead.state:<12} {done:>13} {time:>10}  {job.label}")
    to_fetch = dict.fromkeys(name for job in jobs for name in job.forecast.to_fetch)
    lines += ["", f"Still to fetch: {', '.join(to_fetch) or 'nothing'}."]
    known = [job.forecast.seconds for job in jobs if job.forecast.seconds is not None]
    if sum(known):
        lines.append(
            f"About {in_words(sum(known))} of generating and training, one job at a time, going "
            "by stored timings. Those of published rows are from the suite's own machine."
        )
    if unknown := len(jobs) - len(known):
        lines.append(f"Jobs with no stored timing to go by: {unknown}.")
    show_text("\n".join([*lines, "Scoring comes on top. Nothing was run or written."]))


def _forecast_run(config: DictConfig, task: Task) -> Forecast:
    if config.get("published_run"):
        return _forecast_published(config, task)
    if config.get("awaits_model"):  # An earlier job of the experiment would train it.
        return Forecast(NEW, wanted=config.limit)
    system = build(config, "system", System)
    with suppress(NotFetched), no_downloads():  # The forecast names what is lacking.
        skip_unsuited(config, system, task)
    forecast = forecast_job(config)
    if forecast.seconds is not None or forecast.wanted is None:
        return forecast
    kind = system.name, type(system).__name__  # `rd` infills with another class, at another pace.
    alike = [r for r in published_rows() if (r.identity["system"], r.identity["class"]) == kind]
    alike.sort(key=lambda row: row.identity["task"] != task.name)
    if alike and (pace := seconds_per_example(alike[0].status)) is not None:
        return replace(forecast, seconds=pace * (forecast.wanted - forecast.done))
    return forecast


def _forecast_published(config: DictConfig, task: Task) -> Forecast:
    try:
        with no_downloads():
            wanted = len(task.examples(config.split, data_dir(config))[: config.limit])
    except NotFetched as lacking:
        return Forecast(PUBLISHED, config.limit, config.limit, 0, [str(lacking)])
    return Forecast(PUBLISHED, wanted, wanted, 0)


def _plan_training(config: DictConfig, label: str) -> PlannedJob:
    from bench.training.checkpoint import read_progress
    from bench.training.recipe import Recipe

    if not isinstance(recipe := instantiate(config.recipe, "recipe"), Recipe):
        return PlannedJob(f"{label} (a recipe of your own cannot tell)", Forecast(NEW))
    to_fetch, steps = models_to_fetch([recipe]), recipe.steps
    try:
        with no_downloads():
            possible = (
                choose_hardware(e["device"], e["precision"]) for e in _possible_hardware(config)
            )
            folders = (recipe.locate(runs_dir(config), config.seed, each) for each in possible)
            folder = max(filter(None, folders), key=Path.exists, default=None)
    except NotFetched as lacking:
        folder, to_fetch = None, [*to_fetch, str(lacking)]
    if folder and recipe.is_trained(folder):
        return PlannedJob(label, Forecast(DONE, steps, steps, 0), folder / "model")
    done, seconds = read_progress(folder) if folder else (0, 0.0)
    left = seconds / done * (steps - done) if done else None
    return PlannedJob(label, Forecast(PARTLY_DONE if done else NEW, done, steps, left, to_fetch))
