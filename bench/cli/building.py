"""From configuration to systems, tasks, metrics and recipes."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import hydra
from hydra.core.config_loader import ConfigLoader
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.errors import InstantiationException
from omegaconf import DictConfig, ListConfig, OmegaConf

from bench.cli.overrides import literal
from bench.core.component import Component
from bench.core.errors import BenchError, unknown_name
from bench.data.base import default_data_dir
from bench.metrics import Metric
from bench.metrics.base import SOURCE_SUFFIX
from bench.metrics.names import STANDARD, base_name, standard_metrics

Built = TypeVar("Built", bound=Component)


def instantiate(node: DictConfig, group: str) -> Any:
    if not isinstance(node, DictConfig) or "_target_" not in node:
        raise BenchError(f"The {group}'s YAML file needs a _target_ that names its class.")
    settings = OmegaConf.to_container(node, resolve=True, throw_on_missing=True)
    try:
        return hydra.utils.instantiate(_as_text(settings), _convert_="all")
    except InstantiationException as error:
        cause = error.__cause__ or error
        if isinstance(cause, BenchError):
            raise cause from None
        raise BenchError(f"Cannot build the {group} {node._target_}: {cause}") from error


def build(config: DictConfig, group: str, kind: type[Built]) -> Built:
    if group not in config:
        raise BenchError(f"Choose a {group} with {group}=<name>; --help lists them.")
    return _named(config[group], group, choices(config)[group], kind)


def hydra_node(config: DictConfig) -> Any:
    """Hydra takes its own node out of a job that it has started."""
    return config.hydra if "hydra" in config else HydraConfig.get()


def choices(config: DictConfig) -> DictConfig:
    """The file chosen in each group."""
    return DictConfig(hydra_node(config).runtime.choices)


def build_metrics(config: DictConfig, default: Callable[[], Sequence[str]]) -> list[Metric]:
    """Each name in `metrics` loads `metric/<name>.yaml`, then any `metric.<name>.*` overrides."""
    names = list(dict.fromkeys(default() if config.metrics is None else _names(config, default)))
    available = _metric_files()
    files = {name: base_name(name, available) for name in map(str, [*names, *config.metric])}
    if unused := [name for name in files if name not in names]:
        raise BenchError(f"metric.{unused[0]} is configured, but is not in metrics={names}.")
    return [_build_metric(name, files[name], config.metric.get(name, {})) for name in names]


def check_metric_names(config: DictConfig) -> None:
    for name in [] if config.metrics is None else _names(config, list):
        base_name(name, _metric_files())


def import_metric(name: str) -> None:
    """Import the class of a metric that has a YAML file, so that a report can find it."""
    for file in {name, name.removesuffix(SOURCE_SUFFIX)}.intersection(_metric_files()):
        hydra.utils.get_class(hydra.compose(f"metric/{file}").metric._target_)


def import_users_metrics() -> None:
    ours = Path(__file__).parents[1] / "conf" / "metric"
    for name in _metric_files():
        if not (ours / f"{name}.yaml").exists():
            import_metric(name)


def data_dir(config: DictConfig) -> str:
    return str(config.data_dir or default_data_dir())


def runs_dir(config: DictConfig) -> Path:
    if config.runs_dir in (None, ""):
        raise BenchError("runs_dir needs a folder; runs_dir=. is the current one.")
    return Path(str(config.runs_dir)).expanduser()


def describe_recipe(node: DictConfig) -> dict[str, Any]:
    """As a published row records it: its settings with no path filled in, and a later revision."""
    revision = getattr(hydra.utils.get_class(node._target_), "revision", 1)
    return as_dict(node, resolve=False) | ({} if revision == 1 else {"revision": revision})


def as_dict(node: DictConfig, resolve: bool) -> dict[str, Any]:
    values = OmegaConf.to_container(node, resolve=resolve)
    assert isinstance(values, dict)
    return {str(key): value for key, value in values.items()}


def as_list(value: Any) -> list[Any]:
    """`metrics=sari` means `metrics=[sari]`."""
    return list(value) if isinstance(value, ListConfig) else [value]


def _names(config: DictConfig, default: Callable[[], Sequence[str]]) -> list[str]:
    """With `standard` spelled out. A task's defaults tell whether it has references."""
    names = list(map(str, as_list(config.metrics)))
    if STANDARD in names and STANDARD not in _metric_files():
        has_references = not {"sari", "bleu"}.isdisjoint(default())
        place = names.index(STANDARD)
        names[place : place + 1] = standard_metrics(has_references)
    return names


def _as_text(value: Any) -> Any:
    """Hydra resolves what it is given twice more, which would find interpolations in text."""
    if isinstance(value, dict):
        return {key: _as_text(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_as_text, value))
    return literal(literal(value)) if isinstance(value, str) else value


def _metric_files() -> list[str]:
    return _list_metrics(GlobalHydra.instance().config_loader())


# Cached for each search path, since Hydra takes a tenth of a second and every job asks again.
@cache
def _list_metrics(loader: ConfigLoader) -> list[str]:
    return loader.get_group_options("metric")


@cache
def _read_metric(_: ConfigLoader, file: str) -> DictConfig:
    return hydra.compose(f"metric/{file}")


def _build_metric(name: str, file: str, changes: object) -> Metric:
    node = _read_metric(GlobalHydra.instance().config_loader(), file).metric
    if not isinstance(changes, dict | DictConfig):
        raise BenchError(f"Set a metric's settings one by one: metric.{name}.<key>=<value>.")
    valid = [str(key) for key in node if key != "_target_"]
    if unknown := [key for key in changes if key not in valid]:
        raise unknown_name(f"setting of {name}", unknown[0], valid)
    metric = _named(OmegaConf.merge(node, changes), "metric", file, Metric)
    return metric if name == file else metric.against_source()


def _named(node: Any, group: str, file_name: str, kind: type[Built]) -> Built:
    """`name` labels the component and is no argument of its class; it defaults to the file's."""
    settings = OmegaConf.masked_copy(node, [key for key in node if key != "name"])
    settings._set_parent(node._get_parent())  # So that ${data_dir} and the like still resolve.
    component = instantiate(settings, group)
    if not isinstance(component, kind):
        raise BenchError(f"The {group} {node._target_} must be a subclass of {kind.__name__}.")
    component.name = str(node.get("name") or file_name)
    return component
