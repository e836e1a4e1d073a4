"""`experiment=<name>`: train its models, run its rows, and write its tables."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import product

from bench.cli.building import as_list, import_users_metrics, runs_dir
from bench.cli.display import show_text
from bench.cli.dry_run import is_dry
from bench.cli.experiment_file import CorrelationExperiment, load_experiment
from bench.cli.jobs import check_run
from bench.cli.outcomes import FAILED, FINISHED, SKIPPED, Outcome
from bench.cli.overrides import key_of
from bench.cli.published_jobs import PublishedJobs
from bench.cli.sweep import Job, Sweep
from bench.errors import BenchError
from bench.report.comparison import MEANING
from bench.report.tables import Plan, PlannedRow, PlannedRun, PlannedTable, write_tables

_FOR_TRAINING = ("device", "precision", "runs_dir", "data_dir", "dry_run")
_Seed = tuple[str, ...]  # Its override, if there is one.
_Cell = tuple[str, str, _Seed]  # With a table and a row.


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
    seeds = list(
        dict.fromkeys(map(tuple, sweep.expand([o for o in general if key_of(o) == "seed"])))
    )
    general = [o for o in general if key_of(o) != "seed"]
    _check_general(sweep, general)

    def jobs_of(table: str, row: str, seed: _Seed, folders: dict[str, str]) -> list[Job]:
        # A setting for all yields to one that was given for this table or row.
        places = (f"experiment.tables.{table}.", f"experiment.rows.{row}.")
        own = {key_of(change).removeprefix(place) for change in changes for place in places}
        return sweep.expand(
            [
                *experiment.tables[table].overrides(),
                *experiment.rows[row].overrides(row, folders),
                *(override for override in general if key_of(override) not in own),
                *seed,
            ]
        )

    cells = [(table, row) for table in experiment.tables for row in experiment.rows_of(table)]
    for table, row in cells:
        if experiment.models or experiment.tables[table].thresholds:  # Before hours of work.
            config = sweep.compose("run", jobs_of(table, row, seeds[0], {})[0])
            check_run(config)
            if experiment.tables[table].thresholds and MEANING not in as_list(config.metrics):
                raise BenchError(
                    f"The table {table} has thresholds, so it needs the metric {MEANING}."
                )
    shared = sweep.compose("run", [o for o in general if key_of(o) in ("runs_dir", "dry_run")])

    def training_of(model: str, seed: _Seed) -> Job:
        for_training = (o for o in general if key_of(o) in _FOR_TRAINING)
        return [*experiment.models[model].overrides(), *for_training, *seed]

    published, stand_ins = PublishedJobs(sweep), {}
    for (table, row), seed in product(cells, seeds):
        models = experiment.rows[row].models()
        trainings = {setting: training_of(model, seed) for setting, model in models.items()}
        job = jobs_of(table, row, seed, {})[0]
        stand_ins[table, row, seed] = published.stand_in(job, trainings, f"{row} on {table}")
    needed = {
        (seed, model): training_of(model, seed)
        for (_, row, seed), stand_in in stand_ins.items()
        for model in experiment.rows[row].models().values()
        if not stand_in
    }
    folders = _train(sweep, needed)
    outcomes: dict[_Cell, list[Outcome]] = defaultdict(list)
    jobs: list[tuple[_Cell, Job]] = []
    for cell, stand_in in stand_ins.items():
        table, row, seed = cell
        is_trained = set(experiment.rows[row].models().values()) <= folders[seed].keys()
        if stand_in:
            jobs.append((cell, stand_in))
        elif is_trained or sweep.fetching:
            jobs += [(cell, job) for job in jobs_of(table, row, seed, folders[seed])]
        elif is_dry(shared):
            jobs.append((cell, [*jobs_of(table, row, seed, {})[0], "++awaits_model=true"]))
        else:
            outcomes[cell].append(Outcome(FAILED, "Its model was not trained."))
    ended = sweep.launch("run", "run", [job for _, job in jobs])
    for (cell, _), outcome in zip(jobs, ended, strict=True):
        outcomes[cell].append(outcome)
    if sweep.fetching or is_dry(shared):
        return

    tables = [
        PlannedTable(
            table,
            [
                _planned_row(row, each.model, [outcomes[table, row, seed] for seed in seeds])
                for row, each in experiment.rows_of(table).items()
            ],
            spec.blank,
            spec.paper,
            spec.thresholds,
        )
        for table, spec in experiment.tables.items()
    ]
    import_users_metrics()
    paths = write_tables(runs_dir(shared), Plan(name, experiment.title, tables))
    show_text(
        f"\n{paths['md'].read_text(encoding='utf-8')}\n" + "\n".join(map(str, paths.values()))
    )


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


def _train(sweep: Sweep, jobs: dict[tuple[_Seed, str], Job]) -> dict[_Seed, dict[str, str]]:
    """For each seed, the folders of the models whose training ended well."""
    folders: dict[_Seed, dict[str, str]] = defaultdict(dict)
    ended = sweep.launch("train", "train", list(jobs.values()))
    for (seed, model), outcome in zip(jobs, ended, strict=True):
        if outcome.result:
            folders[seed][model] = outcome.result["folder"]
    return folders


def _planned_row(name: str, model: str, by_seed: list[list[Outcome]]) -> PlannedRow:
    """Of a seed's shards, the one that ended last has the result."""
    runs, problems = [], []
    for outcomes in by_seed:
        if result := next((o.result for o in outcomes if o.result), None):
            runs.append(PlannedRun(**result))
        elif bad := next((o for o in outcomes if o.state != FINISHED), None):
            problems.append(f"skipped: {bad.message}" if bad.state == SKIPPED else "a job failed")
        else:
            problems.append("it awaits other shards")
    return PlannedRow(name, str(model), runs, list(dict.fromkeys(problems)))
