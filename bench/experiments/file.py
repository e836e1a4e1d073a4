"""What `experiment/<name>.yaml` may hold. Interpolations in it are left for its jobs."""

import logging
from collections.abc import Collection, Mapping
from typing import Annotated, Any, Self, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from bench.core.errors import BenchError, require_choice, unknown_name
from bench.core.stored import first_fault
from bench.core.validation import Share
from bench.metrics.names import STANDARD
from bench.report.tables.equal_novelty import METRICS
from bench.report.tables.papers import paper_tables
from bench.selection import selection_names
from bench.store.table_plan import Latex

log = logging.getLogger(__name__)

T = TypeVar("T")


def _without_nulls(entries: Any) -> Any:
    if not isinstance(entries, dict):
        return entries
    return {str(key): value for key, value in entries.items() if value is not None}


Listed = Annotated[list[T], BeforeValidator(lambda v: v if isinstance(v, list) else [v])]
Named = Annotated[dict[str, T], BeforeValidator(_without_nulls)]


class _Part(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _with_known_keys(cls, entry: Any) -> Any:
        if not isinstance(entry, dict):
            raise ValueError(f"It must hold keys, from: {', '.join(cls.model_fields)}.")
        if unknown := [key for key in entry if key not in cls.model_fields]:
            raise ValueError(str(unknown_name("key", unknown[0], cls.model_fields)))
        return _without_nulls(entry)


class Table(_Part):
    task: str
    metrics: Listed[str]
    settings: dict[str, Any] = Field(default={})  # Of the task.
    metric: dict[str, Any] = Field(default={})  # Of the metrics.
    split: str | None = None
    limit: int | str | None = None
    normalize: bool | str = True
    blank: Listed[str] = Field(default=[])  # Columns that the task cannot fill.
    paper: str | None = None  # A key of `report/tables/papers.yaml`.
    note: str = ""
    title: str = ""  # It tells tables of one task apart.
    pool: str = ""  # The verdict joins the tables of one pool.
    thresholds: Listed[Share] = Field(default=[])  # For the diversity protocol.


class Row(_Part):
    system: str
    settings: dict[str, Any] = Field(default={})
    selections: Listed[str | int] = Field(default=[])
    files: Named[str] = Field(default={})  # Of outputs, by table.
    trained: Named[str] = Field(default={})  # Settings that take a model's folder.
    only: Listed[str] = Field(default=[])  # Its tables; by default, all.
    task: str | None = None  # A table of any other task leaves it out.
    model: str = ""  # Size and training data, for a system that cannot tell them itself.

    @model_validator(mode="before")
    @classmethod
    def _from_short_form(cls, entry: Any) -> Any:
        """A system's name, or the path of a file of outputs. `files` need no system."""
        if isinstance(entry, dict) and entry.get("files"):
            return {"system": "outputs"} | entry
        if not isinstance(entry, str):
            return entry
        is_file = "." in entry or "/" in entry
        return {"system": "outputs", "settings": {"path": entry}} if is_file else {"system": entry}

    def in_table(self, table: str) -> Self:
        own = {"path": self.files[table]} if self.files else {}
        return self.model_copy(update={"settings": self.settings | own})

    @property
    def models(self) -> dict[str, str]:
        """Those to train for it, by setting. A folder in `settings` takes the place of one."""
        if self.system == "outputs":  # Hydra merges it with any row of its name that it replaces.
            return {}
        return {key: model for key, model in self.trained.items() if key not in self.settings}


class Model(_Part):
    recipe: str
    settings: dict[str, Any] = Field(default={})


class LatexRows(_Part):
    full: bool = Latex.full
    selection: str = Latex.selection
    controls: Listed[str] | None = None


class Correlation(_Part):
    """An experiment that judges metrics, not systems."""

    correlate: dict[str, Any]  # The settings of that verb.


class Experiment(_Part):
    title: str | None = None
    tables: Named[Table]
    rows: Named[Row]
    models: Named[Model] = Field(default={})
    across: str | None = None  # A metric to show for all the tables side by side.
    versus: Listed[str] = Field(default=[])  # Two rows to compare at equal novelty.
    latex: LatexRows = Field(default_factory=LatexRows)

    def rows_of(self, table: str) -> dict[str, Row]:
        return {
            name: row.in_table(table)
            for name, row in self.rows.items()
            if table in (row.only or [table]) and row.task in (None, self.tables[table].task)
            if table in (row.files or [table])
        }

    def summary(self) -> tuple[str | None, list[str]]:
        """The metric to show across tables, and those tables.

        A mean rank needs a score in each, so they are those that all rows of `files` are in.
        """
        spread = [row.files for row in self.rows.values() if len(row.files) > 1]
        names = [name for name in self.tables if all(name in files for files in spread)]
        tables = [self.tables[name] for name in names]
        if not spread or len(names) < 2 or any(table.thresholds for table in tables):
            return self.across, []
        shared = (m for m in tables[0].metrics if all(m in table.metrics for table in tables))
        first = next(shared, None)
        return self.across or ("quality" if first == STANDARD else first), names

    def without_rows_of(self, dropped_models: set[str]) -> Self:
        kept = {}
        for name, row in self.rows.items():
            if gone := dropped_models.intersection(row.models.values()):
                log.warning("The row %s is left out: its model %s was dropped.", name, min(gone))
            else:
                kept[name] = row
        return self.model_copy(update={"rows": kept})


def read_experiment(
    entries: Mapping[str, Any], all_tables: Collection[str], all_models: Collection[str]
) -> Experiment | Correlation:
    """`all_tables` and `all_models` also name those that were dropped."""
    try:
        if "correlate" in entries:
            return Correlation.model_validate(entries)
        experiment = Experiment.model_validate(entries)
    except ValidationError as error:
        raise BenchError(
            f"The experiment is not as docs/experiments.md describes. {first_fault(error)}"
        ) from None
    experiment = experiment.without_rows_of(set(all_models) - experiment.models.keys())
    _check(experiment, all_tables)
    return experiment


def _check_versus(experiment: Experiment) -> None:
    if len(experiment.versus) != 2 or len(set(experiment.versus)) != 2:
        raise BenchError(f"experiment.versus takes two rows; got {experiment.versus}.")
    for name in experiment.versus:
        require_choice("row in experiment.versus", name, experiment.rows)
    for name, table in experiment.tables.items():
        if table.thresholds or not set(METRICS) <= set(table.metrics):
            raise BenchError(
                f"For experiment.versus, the table {name} needs the metrics "
                f"{', '.join(METRICS)}, and no thresholds."
            )


def _check(experiment: Experiment, tables: Collection[str]) -> None:
    if not experiment.tables or not experiment.rows:
        raise BenchError("An experiment needs a table and a row.")
    selection_names([experiment.latex.selection])
    for name in experiment.latex.controls or []:
        require_choice("row in latex.controls", name, experiment.rows)
    if experiment.versus:
        _check_versus(experiment)
    for name, table in experiment.tables.items():
        if experiment.across and (experiment.across not in table.metrics or table.thresholds):
            raise BenchError(
                f"For experiment.across, the table {name} needs the metric {experiment.across}, "
                "and no thresholds."
            )
        if table.paper is not None:
            require_choice("paper's table", table.paper, paper_tables())
    for name, row in experiment.rows.items():
        for model in row.models.values():
            require_choice(f"model in the row {name}", model, experiment.models)
        for table_name in [*row.only, *row.files]:
            require_choice(f"table in the row {name}", table_name, tables)
        if row.files and (row.system != "outputs" or "path" in row.settings):
            raise BenchError(
                f"The row {name} has files, so it can have no other system or path. If the "
                "experiment has a row of that name, choose another."
            )
        if row.system == "outputs" and not row.files and len(row.only or experiment.tables) > 1:
            raise BenchError(
                f"A file of outputs fits one of the tables {', '.join(experiment.tables)}. Say "
                f"which, for each file: experiment.rows.{name}.files.TABLE=FILE"
            )
