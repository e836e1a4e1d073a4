"""Taking another folder's runs into one's own, so that nothing of either is lost."""

import logging
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from bench.core.errors import BenchError
from bench.core.storage import atomic_path, hash_file, hash_json, locked, locked_if_free
from bench.store.folder import RunFolder
from bench.store.records import Record
from bench.store.status import WAITING

log = logging.getLogger(__name__)

CONFLICTS = "conflicts"
_DERIVED = ("tables", "correlations")  # A command makes these again from the runs.
_TRANSIENT = (".lock", ".*.part")


class Conflict(BenchError):
    """Two folders of one name hold what cannot be joined."""


class Busy(Conflict):
    """Ours is in use."""


@dataclass
class Merged:
    """Folders, as `<task>/<run>`."""

    added: list[str] = field(default_factory=list)
    extended: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    conflicts: list[str] = field(default_factory=list)  # Each with its cause, and its copy's place.


def merge_runs(source: str | Path, runs_dir: str | Path = "runs") -> Merged:
    """`source` is a `runs_dir`, one of its tasks, or one run. It is only read.

    A fault of the file system, such as a full disk, is no conflict, and ends the merge.
    """
    source, root, merged = Path(source).expanduser(), Path(runs_dir).expanduser(), Merged()
    if not source.is_dir():
        raise BenchError(f"No such folder: {source}.")
    if source.resolve().is_relative_to(root.resolve()) and CONFLICTS not in source.parts:
        raise BenchError(f"{source} is part of runs_dir already.")
    if not (units := list(_units(source))):
        raise BenchError(f"{source} holds no runs.")
    for unit in units:
        place = "/".join(unit.absolute().parts[-2:])
        try:
            if RunFolder(unit).exists():
                target = _target(RunFolder(unit), root)
                place = target.place
                getattr(merged, take_in_run(RunFolder(unit), target)).append(place)
            else:
                getattr(merged, _take_in_other(unit, root / place)).append(place)
        except BenchError as error:
            note = f"{place}: {error} Theirs is kept in {_set_aside(unit, root, place)}"
            if place.partition("/")[0] in _DERIVED:
                log.warning("%s", note)
            else:
                merged.conflicts.append(note)
    return merged


def take_in_run(theirs: RunFolder, ours: RunFolder, ours_prevail: bool = False) -> str:
    """Returns added, extended or unchanged. With `ours_prevail`, rival scores are no conflict."""
    records = theirs.read_records_with_shards()
    theirs.all_scores()  # Damage must show before anything is written.
    if _add_if_absent(theirs.path, ours.path, ours.path.parents[1], records):
        return "added"
    with locked_if_free(ours.path) as is_free:
        if not is_free:
            raise Busy("a job is at work in it; try again when that has ended.")
        if not ours.exists():  # A job died as it began.
            for name in ("config.yaml", "run.json"):
                with atomic_path(ours.path / name) as temporary:
                    shutil.copyfile(theirs.path / name, temporary)
        if not ours.read_manifest().identity.same_run(theirs.read_manifest().identity):
            raise Conflict("the two runs have other settings.")
        joined, grew = _join_records(records, theirs, ours)
        # A score of theirs holds unless it counts a failure that we have mended.
        mended = [i for i, record in records.items() if record.retry and not joined[i].retry]
        sizes = [n for n in theirs.scored_sizes() if n <= min(mended, default=n)]
        rivals: list[str] = []
        for n in sizes:
            grew |= _join_scores(theirs, ours, n, rivals)
        if (published := theirs.read_publication()) and published.examples > ours.count_published():
            ours.write_publication(published)
    if rivals and not ours_prevail:
        raise Conflict(f"the outputs are joined, but {rivals[0]} was scored in another way.")
    return "extended" if grew else "unchanged"


def _units(source: Path) -> Iterator[Path]:
    """The folders two levels into a `runs_dir`: runs, trained models, tables and ratings."""

    def inside(folder: Path) -> list[Path]:
        return sorted(p for p in folder.iterdir() if p.is_dir() and not p.name.startswith("."))

    if RunFolder(source).exists():
        yield source
        return
    is_runs_dir = any(source.glob("*/*/run.json")) or any(source.glob("train/*/model"))
    for folder in inside(source):
        if RunFolder(folder).exists():
            yield folder
        elif is_runs_dir:
            yield from filter(_files, inside(folder))


def _target(theirs: RunFolder, root: Path) -> RunFolder:
    own = RunFolder(root / theirs.read_manifest().identity.place)
    return own.published_twin() if theirs.read_publication() else own


def make_if_absent(target: Path, root: Path, make: Callable[[Path], None]) -> bool:
    """Made to one side and then renamed, so that a kill leaves all of it or none."""
    if target.exists():
        return False
    incoming = root / ".incoming"
    with locked(incoming):
        if target.exists():
            return False
        staged = incoming / "copy" / "unit"  # Too deep to be taken for a run.
        shutil.rmtree(staged.parent, ignore_errors=True)
        make(staged)
        target.parent.mkdir(parents=True, exist_ok=True)
        staged.rename(target)
    return True


def _add_if_absent(
    source: Path, target: Path, root: Path, records: dict[int, Record] | None = None
) -> bool:
    def copy(staged: Path) -> None:
        left_out = _TRANSIENT if records is None else (*_TRANSIENT, "shards")
        try:
            shutil.copytree(source, staged, symlinks=True, ignore=shutil.ignore_patterns(*left_out))
        except shutil.Error as error:  # It lists every file that failed, as tuples.
            shutil.rmtree(staged.parent, ignore_errors=True)
            file, _, reason = error.args[0][0]
            cause = reason.partition("] ")[2].partition(":")[0] or reason
            raise OSError(f"Cannot copy {file} into {root}: {cause}.") from error
        for path in [staged, *staged.rglob("*")]:  # Theirs may be read-only.
            if not path.is_symlink():
                path.chmod(path.stat().st_mode | 0o700 if path.is_dir() else 0o644)
        if records is not None:
            RunFolder(staged).rewrite_records(records.values())
            RunFolder(staged).write_status(RunFolder(source).read_status_with_shards())

    return make_if_absent(target, root, copy)


def _join_records(
    records: dict[int, Record], theirs: RunFolder, ours: RunFolder
) -> tuple[dict[int, Record], bool]:
    ours.recover_records()
    stored = ours.read_records_with_shards()
    for index in sorted(records.keys() & stored.keys()):
        one, other = records[index], stored[index]
        if not (one.retry or other.retry) and one.texts != other.texts:  # Scores vary by processor.
            raise Conflict(f"the two runs have other outputs for example {one.id}.")
    if new := ours.take_records(stored, records):
        work, status = theirs.read_status_with_shards(), ours.read_status()
        seconds = work.generation_seconds * len(new) / max(work.generated, len(new))
        share = work.but(generated=len(new), generation_seconds=seconds)
        ours.write_status(status.but(state=status.state or WAITING).plus(share))
    return stored | new, bool(new)


def _join_scores(theirs: RunFolder, ours: RunFolder, n: int, rivals: list[str]) -> bool:
    """Add the columns that we lack, or have only as old scores. Other variants go into `rivals`."""
    stored, their_statistics = ours.read_scores(n), theirs.read_statistics(n)
    scores, statistics = {}, {}
    for selection, row in theirs.read_scores(n).items():
        own, lacking = stored.get(selection) or row.only(()), []
        if own.outputs_sha256 != row.outputs_sha256:
            rivals.append(f"{row.system} at n={n}")
            continue
        for column, score in row.metrics.items():
            if column not in own.metrics or (own.metrics[column].is_old and not score.is_old):
                lacking.append(column)
            elif own.metrics[column].variant != score.variant and not score.is_old:
                rivals.append(f"{column} of {row.system}")
        if lacking:  # Our row keeps what we have dismissed, and no warning of either is lost.
            warnings = list(dict.fromkeys([*own.warnings, *row.warnings]))
            scores[selection] = own.but(metrics=row.only(lacking).metrics, warnings=warnings)
            if selection in their_statistics:
                statistics[selection] = their_statistics[selection].only(lacking)
    if scores:
        ours.add_rows(n, scores, statistics)
    return bool(scores)


def _take_in_other(source: Path, target: Path) -> str:
    if _add_if_absent(source, target, target.parents[1]):
        return "added"
    if not _files(source).items() <= _files(target).items():
        raise Conflict("both folders have it, with other contents.")
    return "unchanged"


def _set_aside(source: Path, root: Path, place: str) -> Path:
    """Named by content, so that merging again makes no second copy."""
    target = root / CONFLICTS / hash_json(_files(source))[:10] / place
    _add_if_absent(source, target, root)
    return target


def _files(folder: Path) -> dict[str, str]:
    paths = (p for p in folder.rglob("*") if p.is_file() and not any(map(p.match, _TRANSIENT)))
    return {path.relative_to(folder).as_posix(): hash_file(path) for path in paths}
