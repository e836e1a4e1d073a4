"""Which of an experiment's jobs a published row can stand in for."""

import logging
from collections.abc import Mapping

import hydra
from omegaconf import DictConfig

from bench.cli.building import as_dict, build, choices, data_dir, describe_recipe, runs_dir
from bench.cli.dry_run import forecast_job, is_dry, plan_job
from bench.cli.jobs import check_run
from bench.cli.overrides import key_of, literal, spell
from bench.cli.sweep import Job, Sweep
from bench.core.errors import BenchError, require_bool
from bench.core.offline import NotFetched, no_downloads
from bench.core.storage import hash_json
from bench.data import Example, Task
from bench.data.base import split_hash
from bench.published.catalogue import PublishedRow, published_rows, settings_in
from bench.published.matching import is_same_system
from bench.published.unpacking import unpack
from bench.runs.forecast import DONE
from bench.runs.location import runs_of

log = logging.getLogger(__name__)


class PublishedJobs:
    def __init__(self, sweep: Sweep) -> None:
        self._sweep, self._rows = sweep, [] if sweep.fetching else published_rows()
        self._splits: dict[str, list[Example] | None] = {}

    def stand_in(self, job: Job, trainings: Mapping[str, Job], label: str) -> Job | None:
        """A job that only scores a published row, which is unpacked for it.

        `trainings` are the jobs that would train the system's models, by its setting for each.
        """
        if not any(f"task={row.identity['task']}" in job for row in self._rows):
            return None
        config = self._sweep.compose("run", job)
        check_run(config)
        if not require_bool("published", config.published):
            return None
        task = build(config, "task", Task)
        if not (row := self._find(config, task, trainings)):
            return None
        examples, root = self._examples(config, task), runs_dir(config)
        if examples and split_hash(examples) != row.identity["data"]:
            log.info("%s: the published row is of another version of %s.", label, task.name)
            return None
        wanted = len(examples[: config.limit]) if examples else config.limit
        is_enough = wanted is not None and wanted <= row.examples
        if (
            examples
            and is_enough
            and not row.is_control
            and self._is_done(config, job, trainings, task)
        ):
            return None
        if examples and not is_dry(config) and not unpack(row, task, examples, root):
            return None
        if row.is_control:  # It runs as ever, and finds its costly statistics stored.
            return None
        if not is_enough:
            log.info("%s: only %d examples are published.", label, row.examples)
            return None
        precision = row.identity["precision"]
        log.info("%s: the published row is taken (%s, commit %s).", label, precision, row.commit)
        place = row.folder_in(root).path.relative_to(root).as_posix()
        whole = [override for override in job if key_of(override) not in ("shard", "shards")]
        return [*whole, f"++published_run={spell(place)}"]

    def _find(
        self, config: DictConfig, task: Task, trainings: Mapping[str, Job]
    ) -> PublishedRow | None:
        where = (task.name, config.split or task.splits[0], task.lang, config.seed)
        system = as_dict(config.system, resolve=True)
        rows = [
            row
            for row in self._rows
            if tuple(row.identity[key] for key in ("task", "split", "lang", "seed")) == where
            and str(system.get("_target_")).endswith(f".{row.identity['class']}")
        ]
        if not rows:
            return None
        kind = hydra.utils.get_class(system["_target_"])
        recipes = {
            setting: describe_recipe(self._sweep.compose("train", training).recipe)
            for setting, training in trainings.items()
        }
        try:
            found = [row for row in rows if is_same_system(row, kind, settings_in(system), recipes)]
        except (TypeError, BenchError):  # Bad settings, which the job itself will name.
            return None
        return max(found, key=lambda row: row.examples, default=None)

    def _examples(self, config: DictConfig, task: Task) -> list[Example] | None:
        """None if they are not to be had. The job then names the cause, and the others go on."""
        key = hash_json([task.name, task.settings, config.split, data_dir(config)])
        if key not in self._splits:
            try:
                with no_downloads(is_dry(config)):
                    self._splits[key] = task.examples(config.split, data_dir(config))
            except (NotFetched, BenchError, OSError):
                self._splits[key] = None
        return self._splits[key]

    def _is_done(
        self, config: DictConfig, job: Job, trainings: Mapping[str, Job], task: Task
    ) -> bool:
        """A finished run of the user's own comes before a published one."""
        name = str(config.system.get("name") or choices(config).system)
        stored = runs_of(runs_dir(config), task.name, name)
        if all(folder.read_publication() for folder, _ in stored):
            return False
        for setting, training in trainings.items():
            if not (model := plan_job(self._sweep.compose("train", training), setting).model):
                return False
            job = [*job, f"system.{setting}={spell(literal(str(model)))}"]
        return forecast_job(self._sweep.compose("run", [*job, "published=false"])).state == DONE
