"""task -> system -> selection -> metrics -> run folder -> leaderboard."""

import logging
from collections import Counter
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

from bench.checks import Refused
from bench.core.errors import BenchError
from bench.core.hardware import Hardware
from bench.core.own_code import is_shipped
from bench.core.storage import locked, locked_if_free
from bench.data import Example
from bench.data.base import split_hash
from bench.metrics import LLMJudge
from bench.models.hub import snapshot_of
from bench.report.leaderboard import LEADERBOARD, write_leaderboard
from bench.report.ranking import Standing
from bench.runs.admission import Author
from bench.runs.generation import announce_if_long, fill_folder
from bench.runs.interim import Interim, Records
from bench.runs.pace import expected_pace
from bench.runs.scoring import Row, Scorer
from bench.runs.spec import RunSpec
from bench.runs.status import StatusKeeper
from bench.store.folder import RunFolder, runs_of
from bench.store.identity import Identity, Manifest, RunConfig, describe
from bench.store.records import Record, lacking
from bench.systems import Outputs
from bench.systems.attempt import hardware_for

log = logging.getLogger(__name__)

_AFRESH = "This run starts afresh: the %d published examples of %s differ from it in %s."


@dataclass(frozen=True)
class RunResult:
    folder: Path
    leaderboard: Path
    split: str
    examples: list[Example]
    rows: list[Row]  # One for each selection; none while other shards have yet to end.
    standings: Sequence[Standing] = ()  # Theirs in the task's ranking, and on their own examples.


def listed(spec: RunSpec, folder: RunFolder, rows: list[Row]) -> RunResult:
    """The result, once its rows are in the leaderboard."""
    root, keys = spec.options.root, {row.selection for row in rows}
    standings = [
        each
        for each in (write_leaderboard(root, spec.task.name).standings if rows else ())
        if each.row.stored.folder == folder and each.row.stored.selection in keys
        if each.is_main or each.cut.n == each.longest
    ]
    return RunResult(folder.path, root / LEADERBOARD, spec.split, spec.scored, rows, standings)


def share(n: int, block_size: int, shards: int, shard: int) -> list[int]:
    """Whole blocks, dealt in turn, so that the shares are even and do not depend on `limit`."""
    return [index for index in range(n) if index // block_size % shards == shard]


class Run:
    """A spec whose system is built, and has seen its split."""

    def __init__(self, spec: RunSpec) -> None:
        self._spec, self._options, self._system = spec, spec.options, spec.system.built
        self._n = len(spec.scored)
        self._split = spec.task.as_split(spec.split, spec.examples, self._n)
        self._system.see_split(self._split)

    @cached_property
    def hardware(self) -> Hardware | None:
        return hardware_for(self._system, self._options.device, self._options.precision)

    @cached_property
    def identity(self) -> Identity:
        spec, system = self._spec, self._system
        return Identity(
            task=spec.task.name,
            split=spec.split,
            lang=spec.task.lang,
            data=split_hash(spec.examples),
            system=system.name,
            kind=type(system).__name__,
            revision=system.revision,
            block_size=system.block_size,
            settings=system.fingerprint(),
            seed=self._options.seed,
            precision=self.hardware.precision_mark if self.hardware else None,
            **system.own_code,
        )

    @cached_property
    def folder(self) -> RunFolder:
        """The user's own, unless unpacked published outputs with its hash cover more examples."""
        own = RunFolder(self._options.root / self.identity.place)
        if self._options.published and (twin := own.published_twin()).exists():
            return max(own, twin, key=self.count_done)
        return own

    def count_done(self, folder: RunFolder) -> int:
        records = folder.read_records_with_shards()
        return self._n - len(lacking(range(self._n), records))

    def execute(self, scorer: Scorer) -> RunResult:
        """With shards it generates one of them, and the last to end does the scoring."""
        try:
            return self._execute(scorer)
        except Refused:
            if self.folder.read_scores(self._n):  # Those rows leave the ranks.
                write_leaderboard(self._options.root, self._spec.task.name)
            raise

    def _execute(self, scorer: Scorer) -> RunResult:
        self._check(scorer)
        self._say_what_is_published()
        if self._options.shard is not None and self._options.shards > 1:
            self._generate_shard(scorer, self._options.shard)
        with locked(self.folder.path), self._begin(scorer) as status:
            self._admit_task(scorer)
            stored, rows = self._gather(status), []
            interim = self._interim(scorer, status)
            if self._options.shards == 1:
                if missing := len(lacking(range(self._n), stored)):
                    announce_if_long(expected_pace(self._spec, self.folder), missing)
                with interim.scoring_when_stopped():
                    stored = self._generate(
                        range(self._n), self.folder, status, interim.score_if_due
                    )
            if awaited := sum(index not in stored for index in range(self._n)):
                log.info("%d examples are left to other shards of %s", awaited, self.folder.path)
                status.awaits_shards = True
            else:
                rows = self._score(scorer, stored, self._n)
                interim.give_way_to(self._n)
        return listed(self._spec, self.folder, rows)

    def _score(self, scorer: Scorer, records: Records, n: int) -> list[Row]:
        spec, author = self._spec, self._author([records[index] for index in range(n)])
        split = replace(self._split, scored=n)
        return scorer.score_and_store(author, records, spec.scored[:n], split, self.folder)

    def _interim(self, scorer: Scorer, status: StatusKeeper) -> Interim:
        unpaid = copy(scorer)  # A selection's outputs change with n, and each answer is paid for.
        unpaid.metrics = [metric for metric in scorer.metrics if not isinstance(metric, LLMJudge)]
        relist = partial(write_leaderboard, self._options.root, self._spec.task.name)
        return Interim(self.folder, status, self._n, partial(self._score, unpaid), relist)

    def _check(self, scorer: Scorer) -> None:
        """Whatever would stop the scoring must stop the run before the costly step."""
        system, scored = self._system, self._spec.scored
        if system.sees_references and not all(example.references for example in scored):
            raise BenchError(f"The system '{system.name}' needs a task with references.")
        scorer.check(Author(system.name, system.ranked), scored)
        if reason := self._spec.why_unsuited():
            log.warning("%s", reason)

    def _admit_task(self, scorer: Scorer) -> None:
        doubts = scorer.admission.task_doubts(self._spec.scored, self._split)
        scorer.admission.admit(doubts, self._split.name, self._n, self.folder)

    def _say_what_is_published(self) -> None:
        ours = self.identity
        if first := self.folder.count_published():
            log.info("The first %d outputs are the published ones.", first)
        if self.folder.exists() or not self._options.published:
            return
        for folder, manifest in runs_of(self._options.root, ours.system, ours.task):
            keys = ours.differences(manifest.identity)
            if keys and not {"split", "lang", "seed"} & {*keys} and (n := folder.count_published()):
                both = f"precision ({manifest.identity.precision} there, {ours.precision} here)"
                shown = ", ".join(both if key == "precision" else key for key in keys)
                log.info(_AFRESH, n, ours.system, shown)
                return

    def _generate_shard(self, scorer: Scorer, shard: int) -> None:
        """The whole run's lock is held only briefly, so that shards work side by side."""
        indices = share(self._n, self._system.block_size, self._options.shards, shard)
        with locked(self.folder.path), self._begin(scorer) as status:
            self._admit_task(scorer)
            missing = lacking(indices, self._gather(status))
            status.awaits_shards = True
        part = self.folder.shard(shard, self._options.shards)
        with locked(part.path), StatusKeeper(part, self._n, self._options.command) as status:
            self._generate(missing, part, status)

    def _generate(
        self,
        indices: Sequence[int],
        folder: RunFolder,
        status: StatusKeeper,
        after_block: Callable[[Records], None] = lambda _: None,
    ) -> dict[int, Record]:
        system, split, seed = self._system, self._spec.examples, self._options.seed
        return fill_folder(system, self.hardware, split, seed, indices, folder, status, after_block)

    def _gather(self, status: StatusKeeper) -> dict[int, Record]:
        """All the run's records, with those of every shard that has ended or was killed."""
        examples = self._spec.examples
        records = self.folder.recover_records(examples)
        for part in self.folder.shards():
            with locked_if_free(part.path) as is_free:
                if is_free:  # Else it is still at work, and gathers when it ends.
                    records |= self.folder.take_records(records, part.recover_records(examples))
                    status.add(part.read_status())
                    part.clear()
        return records

    def _begin(self, scorer: Scorer) -> StatusKeeper:
        system, hardware = self._system, self.hardware
        commits = {name: snapshot_of(name) for name in system.pretrained_models()}
        manifest = Manifest(
            format=1,
            identity=self.identity,
            settings=describe(system),
            model=": ".join(filter(None, [system.supervision, system.describe_model()])),
            control=system.is_control,
            hub_commits={name: commit for name, commit in commits.items() if commit},
        )
        config = RunConfig(system=manifest.settings, task=describe(self._spec.task)).but(
            metrics=list(map(describe, scorer.metrics)),
            normalize=self._options.normalize,
            selections=scorer.selections,
            split=self._spec.split,
            limit=self._options.limit,
            seed=self._options.seed,
            device=str(hardware.device) if hardware else None,
            precision=hardware.precision if hardware else None,
        )
        self.folder.write_manifest(manifest, config)
        return StatusKeeper(self.folder, self._n, self._options.command)

    def _author(self, records: list[Record]) -> Author:
        if all(record.error for record in records):
            raise BenchError(f"Every example failed. The first: {records[0].error}")
        system = self._system
        remarks = Counter(filter(None, (system.remark(record.details) for record in records)))
        for record in records:
            remarks.update(system.usage(record.details))
        return Author(
            system.name,
            system.ranked,
            dict(remarks),
            is_control=system.is_control,
            doubts=system.doubts(),
            is_generated=not isinstance(system, Outputs),
            is_ours=is_shipped(type(system)) and not isinstance(system, Outputs),
            other_fields=system.read.other_fields if isinstance(system, Outputs) else (),
        )
