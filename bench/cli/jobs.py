"""Where Hydra's configuration of a job becomes a spec, and the work that a sweep spreads."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from omegaconf import DictConfig, OmegaConf

from bench.cli import building
from bench.cli.building import as_list, build, choices, hydra_node
from bench.cli.display import show_published, show_run
from bench.cli.invocation import typed_command
from bench.cli.overrides import key_of, literal
from bench.cli.slurm import is_slurm
from bench.core.errors import BenchError
from bench.core.validation import check
from bench.data import Task
from bench.runs.outcomes import Outcome, SweepFolder
from bench.runs.planning import plan
from bench.runs.spec import Options, RunSpec, SystemSpec, TrainSpec
from bench.runs.steps import Generate, Step, TakePublished, Train
from bench.store.catalogue import PublishedRow
from bench.store.folder import RunFolder
from bench.store.table_plan import PlannedRun
from bench.systems import System

_TELLING = ("system.", "task.", "recipe.", "seed", "split", "precision")


def is_dry(config: DictConfig) -> bool:
    """Only a run, a training and a correlation have the setting."""
    return "dry_run" in config and bool(check("dry_run", config.dry_run, bool))


def step_of(config: DictConfig) -> Step:
    if "judgements" in config:
        from bench.cli.correlation_command import Correlate  # It takes a second to import SciPy.

        return Correlate(config)
    return Train(train_spec(config)) if "recipe" in config else plan([run_spec(config)])[0]


def options_of(config: DictConfig) -> Options:
    given = {key: config[key] for key in Options.__dataclass_fields__ if key in config}
    given |= {k: as_list(given[k]) for k in ("selections", "dismiss") if given.get(k) is not None}
    given |= {"runs_dir": building.runs_dir(config), "data_dir": building.data_dir(config)}
    is_remote = is_slurm(hydra_node(config).launcher)
    return Options(**given, command=typed_command(), is_remote=is_remote)


def run_spec(config: DictConfig, trained: Mapping[str, TrainSpec] | None = None) -> RunSpec:
    def build_system(**folders: str) -> System:
        models = {"system": {setting: literal(path) for setting, path in folders.items()}}
        merged: Any = OmegaConf.merge(config, models) if folders else config
        return build(merged, "system", System)

    options, task = options_of(config), build(config, "task", Task)
    if "system" not in config:
        raise BenchError("Choose a system with system=<name>; --help lists them.")
    described = building.as_dict(config.system, resolve=True)
    described["name"] = str(described.get("name") or choices(config).system)
    system = SystemSpec(described, build_system)
    metrics = building.build_metrics(config, task.default_metrics)
    return RunSpec(system, task, metrics, options, _label(config), trained or {})


def train_spec(config: DictConfig) -> TrainSpec:
    from bench.training.recipe import Recipe

    if not isinstance(recipe := building.instantiate(config.recipe, "recipe"), Recipe):
        raise BenchError(f"The recipe {config.recipe._target_} must be a subclass of Recipe.")
    described = building.describe_recipe(config.recipe)
    return TrainSpec(recipe, described, options_of(config), _label(config))


def run_system(
    config: DictConfig, sweep: SweepFolder | None = None, row: PublishedRow | None = None
) -> Outcome:
    """`row` is one that an experiment has planned to take, and has unpacked."""
    spec = run_spec(config).but(is_in_sweep=bool(sweep))
    if sweep and not row:
        Generate(spec).skip_if_unsuited()
        spec = spec.but(command=sweep.command)
        if (system := spec.system.built).uses_torch:
            asked = spec.options.device, spec.options.precision
            spec = spec.but(precision=sweep.precision(*asked, system.prefers_int8))
    generate = Generate(spec)
    if not sweep:
        show_published(generate.published_standings())
    result = (TakePublished(spec, row) if row else generate).execute()
    if not (rows := result.rows):
        return Outcome()
    show_run(spec.task.name, result)
    place, selections = RunFolder(result.folder).place, [each.selection for each in rows]
    return Outcome(run=PlannedRun(place, len(result.examples), selections, list(rows[0].scores)))


def train_model(config: DictConfig, sweep: SweepFolder | None = None) -> Outcome:
    spec = train_spec(config)
    if sweep:
        precision = sweep.precision(spec.options.device, spec.options.precision)
        spec = replace(spec, options=replace(spec.options, precision=precision))
    print(folder := Train(spec).execute())
    return Outcome(model=str(folder))


def _label(config: DictConfig) -> str:
    """What it runs, and those of its overrides that tell it from the other jobs."""
    chosen = [f"{g}={choices(config)[g]}" for g in ("system", "task", "recipe") if g in config]
    overrides: Any = OmegaConf.to_container(hydra_node(config).overrides.task)
    telling = (o for o in overrides if key_of(o).startswith(_TELLING) and not o.endswith("=null"))
    return " ".join([*chosen, *telling])
