"""task -> system -> selection -> metrics -> run folder -> leaderboard."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.core.errors import BenchError, require_bool, require_int
from bench.core.storage import locked
from bench.data import Example, Task
from bench.metrics import Metric, by_name
from bench.models.hub import snapshot_of
from bench.report.leaderboard import LEADERBOARD, write_leaderboard
from bench.run_folder import Record, RunFolder
from bench.runs.generation import generate_missing, lacking
from bench.runs.location import Job, choose_folder, describe, why_not_published
from bench.runs.scoring import Author, Row, Scorer
from bench.runs.shards import check_shard, gather, share
from bench.runs.status import Status
from bench.runs.suitability import why_unsuited
from bench.selection import USUAL
from bench.systems import System

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class RunResult:
    folder: Path
    leaderboard: Path
    split: str
    examples: list[Example]
    rows: list[Row]  # One for each selection; none while other shards have yet to end.


def run(
    system: System,
    task: Task,
    *,
    metrics: Sequence[Metric | str] | None = None,
    selections: Sequence[str | int] | None = USUAL,
    split: str | None = None,
    limit: int | None = None,
    seed: int = 0,
    device: str = "auto",
    precision: str = "auto",
    runs_dir: str | Path = "runs",
    data_dir: str | Path | None = None,
    normalize: bool = True,
    shards: int = 1,
    shard: int | None = None,
    dismiss: Sequence[str] | None = None,
    published: bool = True,
    command: str | None = None,
) -> RunResult:
    """Generate what the run's folder lacks, score its first `limit` examples, and list them.

    `selections` that are left out, or None, gain `checked` if the system needs the critic.
    With `shards`, it generates one `shard` of them, and the last to end does the scoring.
    `dismiss` names kinds of warning that you have checked; None keeps those that a row remembers.
    With `published`, it goes on from unpacked published outputs that have its hash.
    `command` is what `status` shows as the way to resume it.
    """
    check_shard(shards, shard)
    require_int("seed", seed, 0)
    metrics = task.default_metrics() if metrics is None else metrics
    scorer = Scorer(
        task.lang,
        task.kind,
        metrics=[by_name(each) if isinstance(each, str) else each for each in metrics],
        selections=None if selections is USUAL else selections,
        normalize=normalize,
        device=device,
        dismiss=dismiss,
        needs_critic=system.needs_critic,
    )
    root = Path(runs_dir).expanduser()
    job = Job(system, task, split, limit, seed, device, precision, data_dir)
    _check(job, scorer)
    stages = _Stages(job, scorer, _open_folder(job, root, published), command)
    if shards > 1:
        stages.generate_shard(shards, shard or 0)
    rows = stages.finish(generate=shards == 1)
    leaderboard = write_leaderboard(root, task.name).path if rows else root / LEADERBOARD
    return RunResult(stages.folder.path, leaderboard, job.split, job.scored, rows)


def score_published(
    folder: RunFolder, task: Task, everything: list[Example], limit: int | None, scorer: Scorer
) -> RunResult:
    """Score an unpacked published row without its system, whose models may not be here."""
    identity, publication = folder.read_manifest()["identity"], folder.read_publication()
    examples = everything[:limit]
    split = task.as_split(identity["split"], everything, len(examples))
    remarks = Counter(r for i, r in publication["remarks"].items() if int(i) < len(examples))
    author = Author(identity["system"], publication["ranked"], dict(remarks))
    scorer.check(author, examples)
    with locked(folder.path):
        stored = folder.recover_records(everything)
        if lacking(range(len(examples)), stored):
            raise BenchError(
                f"{folder.path} has lost outputs. `python -m bench published` mends it."
            )
        rows = scorer.score_and_store(author, stored, examples, split, folder)
    leaderboard = write_leaderboard(folder.path.parents[1], task.name).path
    return RunResult(folder.path, leaderboard, identity["split"], examples, rows)


def _check(job: Job, scorer: Scorer) -> None:
    """Whatever would stop the scoring must stop the run before the costly step."""
    system = job.system
    if system.sees_references and not all(example.references for example in job.scored):
        raise BenchError(f"The system '{system.name}' needs a task with references.")
    scorer.check(Author(system.name, system.ranked), job.scored)
    if reason := why_unsuited(system, job.task, job.scored):
        log.warning("%s", reason)


def _open_folder(job: Job, root: Path, published: bool) -> RunFolder:
    folder = choose_folder(
        root, job.identity, len(job.scored), require_bool("published", published)
    )
    if publication := folder.read_publication():
        log.info("The first %d outputs are the published ones.", publication["examples"])
    elif published and not folder.exists() and (reason := why_not_published(root, job.identity)):
        log.info("%s", reason)
    return folder


@dataclass(frozen=True)
class _Stages:
    job: Job
    scorer: Scorer
    folder: RunFolder
    command: str | None

    def generate_shard(self, shards: int, shard: int) -> None:
        """The whole run's lock is held only briefly, so that shards work side by side."""
        indices = share(len(self.job.scored), self.job.system.block_size, shards, shard)
        with locked(self.folder.path), self._begin() as status:
            missing = lacking(indices, gather(self.folder, self.job.examples, status))
            status.awaits_shards = True
        part = self.folder.shard(shard, shards)
        with locked(part.path), Status(part, len(self.job.scored), self.command) as status:
            generate_missing(self.job, missing, part, status)

    def finish(self, generate: bool) -> list[Row]:
        """No rows if examples are left to other shards."""
        everything = range(len(self.job.scored))
        with locked(self.folder.path), self._begin() as status:
            stored = gather(self.folder, self.job.examples, status)
            if generate:
                stored = generate_missing(self.job, everything, self.folder, status)
            if awaited := sum(index not in stored for index in everything):
                log.info("%d examples are left to other shards of %s", awaited, self.folder.path)
                status.awaits_shards = True
                return []
            author = self._author([stored[index] for index in everything])
            return self.scorer.score_and_store(
                author, stored, self.job.scored, self.job.as_seen, self.folder
            )

    def _begin(self) -> Status:
        job, system = self.job, self.job.system
        config = {
            "system": describe(system),
            "task": describe(job.task),
            "metrics": list(map(describe, self.scorer.metrics)),
            "normalize": self.scorer.conditions.normalize,
            "selections": self.scorer.selections,
            "split": job.split,
            "limit": job.limit,
            "seed": job.seed,
            "device": str(job.hardware.device) if job.hardware else None,
            "precision": job.hardware.precision if job.hardware else None,
        }
        label = ": ".join(filter(None, [system.supervision, system.describe_model()]))
        commits = {
            name: commit for name in system.pretrained_models() if (commit := snapshot_of(name))
        }
        about = {"model": label, "control": system.is_control, "hub_commits": commits}
        self.folder.write_manifest(job.identity, config, about)
        return Status(self.folder, len(job.scored), self.command)

    def _author(self, records: list[Record]) -> Author:
        if all(record.error for record in records):
            raise BenchError(f"Every example failed. The first: {records[0].error}")
        system = self.job.system
        remarks = Counter(filter(None, (system.remark(record.details) for record in records)))
        for record in records:
            remarks.update(system.usage(record.details))
        return Author(system.name, system.ranked, dict(remarks), system.is_control, system.doubts())
