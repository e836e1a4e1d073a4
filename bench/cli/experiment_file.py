"""What `experiment/<name>.yaml` may hold, and the overrides that it stands for."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import MISSING, dataclass, field, fields, replace
from functools import reduce
from operator import getitem
from typing import Any, TypeVar

import hydra
from hydra.core.global_hydra import GlobalHydra
from omegaconf import OmegaConf

from bench.cli.overrides import key_of, literal, prepare_overrides, spell
from bench.core.errors import BenchError, require_choice, require_number, unknown_name
from bench.report.tables.papers import paper_tables

log = logging.getLogger(__name__)

Spec = TypeVar("Spec")


@dataclass(frozen=True)
class Table:
    task: str
    metrics: list[str]
    settings: dict[str, Any] = field(default_factory=dict)  # Of the task.
    metric: dict[str, Any] = field(default_factory=dict)  # Of the metrics.
    split: str | None = None
    limit: int | None = None
    normalize: bool = True
    blank: list[str] = field(default_factory=list)  # Columns that the task cannot fill.
    paper: str | None = None  # A key of `report/tables/papers.yaml`.
    thresholds: list[float] = field(default_factory=list)  # For the diversity protocol.

    def overrides(self) -> list[str]:
        run = {
            key: getattr(self, key) for key in ("task", "metrics", "normalize", "split", "limit")
        }
        return [
            *_assign("", run),  # Null too, or one system's tuning file could set another limit.
            *_assign("task.", self.settings),
            *_assign("++metric.", self.metric),
        ]


@dataclass(frozen=True)
class Row:
    system: str
    settings: dict[str, Any] = field(default_factory=dict)
    selections: list[str | int] = field(default_factory=list)
    trained: dict[str, str] = field(default_factory=dict)  # Settings that take a model's folder.
    only: list[str] = field(default_factory=list)  # Its tables; by default, all.
    task: str | None = None  # A table of any other task leaves it out.
    model: str = ""  # Size and training data, for a system that cannot tell them itself.

    def overrides(self, name: str, folders: Mapping[str, str]) -> list[str]:
        named = {"name": literal(name)} if self.system == "outputs" else {}
        trained = {k: literal(folders[m]) for k, m in self.trained.items() if m in folders}
        return [
            *_assign("", {"system": self.system}),
            *_assign("system.", named | trained | self.settings),
            *_assign("", {"selections": self.selections} if self.selections else {}),
        ]

    def models(self) -> dict[str, str]:
        """Those to train for it, by setting. A folder in `settings` takes the place of one."""
        return {key: model for key, model in self.trained.items() if key not in self.settings}


@dataclass(frozen=True)
class Model:
    recipe: str
    settings: dict[str, Any] = field(default_factory=dict)

    def overrides(self) -> list[str]:
        return [*_assign("", {"recipe": self.recipe}), *_assign("recipe.", self.settings)]


@dataclass(frozen=True)
class Experiment:
    title: str
    tables: dict[str, Table]
    rows: dict[str, Row]
    models: dict[str, Model] = field(default_factory=dict)
    across: str | None = None  # A metric to show for all the tables side by side.

    def rows_of(self, table: str) -> dict[str, Row]:
        return {
            name: row
            for name, row in self.rows.items()
            if table in (row.only or [table]) and row.task in (None, self.tables[table].task)
        }


@dataclass(frozen=True)
class CorrelationExperiment:
    """It judges metrics, not systems."""

    correlate: dict[str, Any]  # The settings of that verb.

    def overrides(self, name: str) -> list[str]:
        return prepare_overrides(list(_assign("", {"name": literal(name)} | self.correlate)))


def load_experiment(name: str, overrides: Sequence[str]) -> Experiment | CorrelationExperiment:
    """`overrides` start with `experiment.`. Interpolations are left for the jobs to resolve."""
    available = GlobalHydra.instance().config_loader().get_group_options("experiment")
    if name not in available:
        raise unknown_name("experiment", name, available)
    changes = ["++" + override.lstrip("+") for override in overrides if override[0] != "~"]
    stored: Any = OmegaConf.to_container(hydra.compose(f"experiment/{name}", changes).experiment)
    all_tables, all_models = (list(stored.get(group) or {}) for group in ("tables", "models"))
    for key in (key_of(override) for override in overrides if override[0] == "~"):
        _drop(stored, key)
    if "correlate" in stored:
        return CorrelationExperiment(_read(CorrelationExperiment, stored, "experiment").correlate)
    top = _read(Experiment, {"title": name} | stored, "experiment")
    rows = _read_all(Row, {key: _short_row(value) for key, value in top.rows.items()}, "rows")
    models = _read_all(Model, top.models, "models")
    experiment = Experiment(
        top.title,
        _read_all(Table, top.tables, "tables"),
        _rows_to_run(rows, dropped_models=set(all_models) - set(models)),
        models,
        top.across,
    )
    _check(experiment, all_tables)
    return experiment


def _drop(stored: Any, key: str) -> None:
    _, *parents, last = key.split(".")
    try:
        del reduce(getitem, parents, stored)[last]
    except (KeyError, TypeError):
        raise BenchError(f"There is no {key} to drop.") from None


def _rows_to_run(rows: Mapping[str, Row], dropped_models: set[str]) -> dict[str, Row]:
    kept = {}
    for name, row in rows.items():
        if row.system == "outputs":  # Hydra merges it with any row of its name that it replaces.
            row = replace(row, trained={})
        if dropped := dropped_models.intersection(row.models().values()):
            log.warning("The row %s is left out: its model %s was dropped.", name, min(dropped))
        else:
            kept[name] = row
    return kept


def _short_row(value: Any) -> Any:
    """A system's name, or the path of a file of outputs."""
    if not isinstance(value, str):
        return value
    is_file = "." in value or "/" in value
    return {"system": "outputs", "settings": {"path": value}} if is_file else {"system": value}


def _read_all(kind: type[Spec], entries: Mapping[str, Any], group: str) -> dict[str, Spec]:
    kept = {str(name): entry for name, entry in entries.items() if entry is not None}
    return {name: _read(kind, entry, f"experiment.{group}.{name}") for name, entry in kept.items()}


def _read(kind: Any, entry: Any, place: str) -> Any:
    known = {each.name: each for each in fields(kind)}
    if not isinstance(entry, dict):
        raise BenchError(f"{place} must hold keys, from: {', '.join(known)}.")
    if unknown := [key for key in entry if key not in known]:
        raise unknown_name(f"key of {place}", unknown[0], known)
    values = {}
    for name, spec in known.items():
        value, shape = entry.get(name), str(spec.type)
        if value is None:
            if spec.default is MISSING and spec.default_factory is MISSING:
                raise BenchError(f"{place} lacks its {name}.")
        elif shape.startswith("dict") and not isinstance(value, dict):
            raise BenchError(f"{place}.{name} must hold keys and values; got {value!r}.")
        else:
            is_one_item = shape.startswith("list") and not isinstance(value, list)
            values[name] = [value] if is_one_item else value
    return kind(**values)


def _check(experiment: Experiment, tables: list[str]) -> None:
    """`tables` also names those that were dropped."""
    if not experiment.tables or not experiment.rows:
        raise BenchError("An experiment needs a table and a row.")
    for name, table in experiment.tables.items():
        if experiment.across and (experiment.across not in table.metrics or table.thresholds):
            raise BenchError(
                f"For experiment.across, the table {name} needs the metric {experiment.across}, "
                "and no thresholds."
            )
        if table.paper is not None:
            require_choice("paper's table", table.paper, paper_tables())
        for threshold in table.thresholds:
            require_number("A threshold", threshold, 0, 1)
    for name, row in experiment.rows.items():
        for model in row.models().values():
            require_choice(f"model in the row {name}", model, experiment.models)
        for only in row.only:
            require_choice(f"table in the row {name}", only, tables)
        if row.system == "outputs" and len(row.only or experiment.tables) > 1:
            raise BenchError(
                f"A file of outputs fits one of the tables {', '.join(experiment.tables)}. Say "
                f"which: 'experiment.rows.{name}="
                "{system:outputs,only:TABLE,settings:{path:FILE}}'"
            )


def _assign(prefix: str, settings: Mapping[str, Any]) -> Iterator[str]:
    for key, value in settings.items():
        if isinstance(value, dict):
            yield from _assign(f"{prefix}{key}.", value)
        else:
            yield f"{prefix}{key}={spell(value)}"
