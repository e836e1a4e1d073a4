"""`experiment=<name>`: train its models, run its rows, and write its tables."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from bench.cli.building import as_list, import_users_metrics, runs_dir
from bench.cli.display import show_text
from bench.cli.dry_run import is_dry
from bench.cli.experiment_file import CorrelationExperiment, Experiment, load_experiment
from bench.cli.jobs import check_run
from bench.cli.outcomes import FAILED, FINISHED, SKIPPED, Outcome
from bench.cli.overrides import key_of
from bench.cli.published_jobs import PublishedJobs
from bench.cli.sweep import Job, Sweep
from bench.core.errors import BenchError
from bench.report.comparison import MEANING
from bench.report.tables import Plan, PlannedRow, PlannedRun, PlannedTable, write_tables
from bench.report.tables.plan import SKIP_PREFIX

_FOR_TRAINING = ("device", "precision", "runs_dir", "data_dir", "dry_run")

_Seed = tuple[str, ...]  # Its override, if there is one.
_Folders = Mapping[_Seed, Mapping[str, str]]  # Of the models whose training ended well.


class _Cell(NamedTuple):
    table: str
    row: str
    seed: _Seed


def run_experiment(sweep: Sweep, overrides: Sequence[str]) -> None:
    name = [o for o in overrides if key_of(o) == "experiment"][-1].partition("=")[2]
    changes = [o for o in overrides if key_of(o).startswith("experiment.")]
    general = [o for o in overrides if key_of(o).partition(".")[0] != "experiment"]
    experiment = load_experiment(name, changes)
    if isinstance(experiment, CorrelationExperiment):
        _check_general(sweep, general)
        sweep.launch(
            "correlate", "correlate", sweep.expand([*experiment.overrides(name), *general])
        )
        return
    stages = _Stages(sweep, experiment, changes, general)
    stages.check()
    stand_ins = stages.take_published()
    folders = stages.train([cell for cell in stages.cells if cell not in stand_ins])
    outcomes = stages.run(stand_ins, folders)
    if not sweep.fetching and not is_dry(stages.shared):
        stages.write_tables(name, outcomes)


class _Stages:
    def __init__(
        self, sweep: Sweep, experiment: Experiment, changes: list[str], general: list[str]
    ) -> None:
        self._sweep, self._experiment, self._changes = sweep, experiment, changes
        seeds = sweep.expand([o for o in general if key_of(o) == "seed"])
        self._seeds = list(dict.fromkeys(map(tuple, seeds)))
        self._general = [o for o in general if key_of(o) != "seed"]
        _check_general(sweep, self._general)
        self.shared = sweep.compose("run", self._settings("runs_dir", "dry_run"))
        self.cells = [
            _Cell(table, row, seed)
            for table in experiment.tables
            for row in experiment.rows_of(table)
            for seed in self._seeds
        ]

    def check(self) -> None:
        """Before hours of training. Without any, launching the runs checks them."""
        for cell in self.cells:
            thresholds = self._experiment.tables[cell.table].thresholds
            if cell.seed == self._seeds[0] and (self._experiment.models or thresholds):
                check_run(config := self._sweep.compose("run", self._jobs(cell, {})[0]))
                if thresholds and MEANING not in as_list(config.metrics):
                    raise BenchError(
                        f"The table {cell.table} has thresholds, so it needs the metric {MEANING}."
                    )

    def take_published(self) -> dict[_Cell, Job]:
        published, stand_ins = PublishedJobs(self._sweep), {}
        for cell in self.cells:
            models = self._experiment.rows[cell.row].models().items()
            trainings = {setting: self._training(model, cell.seed) for setting, model in models}
            label = f"{cell.row} on {cell.table}"
            if job := published.stand_in(self._jobs(cell, {})[0], trainings, label):
                stand_ins[cell] = job
        return stand_ins

    def train(self, cells: list[_Cell]) -> _Folders:
        jobs = {
            (cell.seed, model): self._training(model, cell.seed)
            for cell in cells
            for model in self._experiment.rows[cell.row].models().values()
        }
        folders: dict[_Seed, dict[str, str]] = defaultdict(dict)
        ended = self._sweep.launch("train", "train", list(jobs.values()))
        for (seed, model), outcome in zip(jobs, ended, strict=True):
            if outcome.result:
                folders[seed][model] = outcome.result["folder"]
        return folders

    def run(self, stand_ins: dict[_Cell, Job], folders: _Folders) -> dict[_Cell, list[Outcome]]:
        outcomes: dict[_Cell, list[Outcome]] = defaultdict(list)
        jobs: list[tuple[_Cell, Job]] = []
        for cell in self.cells:
            needed, trained = self._experiment.rows[cell.row].models().values(), folders[cell.seed]
            if cell in stand_ins:
                jobs.append((cell, stand_ins[cell]))
            elif set(needed) <= trained.keys() or self._sweep.fetching:
                jobs += [(cell, job) for job in self._jobs(cell, trained)]
            elif is_dry(self.shared):
                jobs.append((cell, [*self._jobs(cell, {})[0], "++awaits_model=true"]))
            else:
                outcomes[cell].append(Outcome(FAILED, "Its model was not trained."))
        ended = self._sweep.launch("run", "run", [job for _, job in jobs])
        for (cell, _), outcome in zip(jobs, ended, strict=True):
            outcomes[cell].append(outcome)
        return outcomes

    def write_tables(self, name: str, outcomes: dict[_Cell, list[Outcome]]) -> None:
        tables = []
        for table, spec in self._experiment.tables.items():
            rows = [
                _planned_row(row, each.model, [outcomes[_Cell(table, row, s)] for s in self._seeds])
                for row, each in self._experiment.rows_of(table).items()
            ]
            tables.append(PlannedTable(table, rows, spec.blank, spec.paper, spec.thresholds))
        import_users_metrics()
        plan = Plan(name, self._experiment.title, tables, self._experiment.across)
        paths = write_tables(runs_dir(self.shared), plan)
        markdown = paths["md"].read_text(encoding="utf-8")
        show_text("\n".join(["", markdown, *map(str, paths.values())]))

    def _jobs(self, cell: _Cell, folders: Mapping[str, str]) -> list[Job]:
        """One, or its shards. A setting for all yields to one given for this table or row."""
        places = (f"experiment.tables.{cell.table}.", f"experiment.rows.{cell.row}.")
        own = {key_of(change).removeprefix(place) for change in self._changes for place in places}
        table = self._experiment.tables[cell.table].overrides()
        row = self._experiment.rows[cell.row].overrides(cell.row, folders)
        general = [override for override in self._general if key_of(override) not in own]
        return self._sweep.expand([*table, *row, *general, *cell.seed])

    def _training(self, model: str, seed: _Seed) -> Job:
        return [*self._experiment.models[model].overrides(), *self._settings(*_FOR_TRAINING), *seed]

    def _settings(self, *keys: str) -> list[str]:
        return [override for override in self._general if key_of(override) in keys]


def _check_general(sweep: Sweep, overrides: Sequence[str]) -> None:
    for override in overrides:
        key = key_of(override)
        if group := re.match(r"(system|task|recipe)\b", key):
            where = {"system": "rows", "task": "tables", "recipe": "models"}[group[1]]
            raise BenchError(
                f"An experiment sets {key} itself. Change its {where} with "
                f"experiment.{where}.<name>=… or experiment.{where}.<name>.settings.<key>=…"
            )
        if key != "shard" and len(sweep.expand([override, "shard=0"])) > 1:
            raise BenchError(f"An experiment sweeps over seed alone; got {override}.")


def _planned_row(name: str, model: str, by_seed: list[list[Outcome]]) -> PlannedRow:
    """Of a seed's shards, the one that ended last has the result."""
    runs, problems = [], []
    for outcomes in by_seed:
        if result := next((o.result for o in outcomes if o.result), None):
            runs.append(PlannedRun(**result))
        elif bad := next((o for o in outcomes if o.state != FINISHED), None):
            problems.append(SKIP_PREFIX + bad.message if bad.state == SKIPPED else "a job failed")
        else:
            problems.append("it awaits other shards")
    return PlannedRow(name, str(model), runs, list(dict.fromkeys(problems)))
