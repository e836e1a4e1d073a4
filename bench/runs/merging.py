"""Taking another folder's runs into one's own, so that nothing of either is lost."""

import logging
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bench.core.errors import BenchError
from bench.core.storage import hash_file, hash_json, locked, locked_if_free
from bench.report.leaderboard import rebuild_leaderboard
from bench.report.old import is_old
from bench.run_folder import BY_COLUMN, DAMAGE, Record, RunFolder
from bench.runs.status import add_work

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
    """`source` is a `runs_dir`, one of its tasks, or one run. It is only read."""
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
                place = target.path.relative_to(root).as_posix()
                getattr(merged, take_in_run(RunFolder(unit), target)).append(place)
            else:
                getattr(merged, _take_in_other(unit, root / place)).append(place)
        except (BenchError, *DAMAGE) as error:
            cause = error if isinstance(error, BenchError) else f"it cannot be read ({error!r})."
            note = f"{place}: {cause} Theirs is kept in {_set_aside(unit, root, place)}"
            if place.partition("/")[0] in _DERIVED:
                log.warning("%s", note)
            else:
                merged.conflicts.append(note)
    rebuild_leaderboard(root)
    return merged


def take_in_run(theirs: RunFolder, ours: RunFolder, ours_prevail: bool = False) -> str:
    """Returns added, extended or unchanged. With `ours_prevail`, rival scores are no conflict."""
    records = theirs.read_records_with_shards()
    theirs.read_scores()  # Damage must show before anything is written.
    if _add_if_absent(theirs.path, ours.path, ours.path.parents[1], records):
        return "added"
    with locked_if_free(ours.path) as is_free:
        if not is_free:
            raise Busy("a job is at work in it; try again when that has ended.")
        if not ours.exists():  # A job died as it began.
            for name in ("config.yaml", "run.json"):
                shutil.copyfile(theirs.path / name, ours.path / name)
        if ours.read_manifest()["identity"] != theirs.read_manifest()["identity"]:
            raise Conflict("the two runs have other settings.")
        joined, grew = _join_records(records, theirs, ours)
        # A score of theirs holds unless it counts a failure that we have mended.
        mended = [i for i, record in records.items() if record.retry and not joined[i].retry]
        sizes = [n for n in theirs.scored_sizes() if n <= min(mended, default=n)]
        rivals: list[str] = []
        for n in sizes:
            grew |= _join_scores(theirs, ours, n, rivals)
        published = theirs.read_publication()
        if published.get("examples", 0) > ours.read_publication().get("examples", 0):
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
    own = RunFolder.of(root, theirs.read_manifest()["identity"])
    return own.published_twin() if theirs.read_publication() else own


def _add_if_absent(
    source: Path, target: Path, root: Path, records: dict[int, Record] | None = None
) -> bool:
    """Copied to one side and then renamed, so that a kill leaves all of it or none."""
    if target.exists():
        return False
    incoming = root / ".incoming"
    with locked(incoming):
        if target.exists():
            return False
        staged = incoming / "copy" / "unit"  # Too deep to be taken for a run.
        shutil.rmtree(staged.parent, ignore_errors=True)
        left_out = _TRANSIENT if records is None else (*_TRANSIENT, "shards")
        shutil.copytree(source, staged, symlinks=True, ignore=shutil.ignore_patterns(*left_out))
        for path in [staged, *staged.rglob("*")]:  # Theirs may be read-only.
            if not path.is_symlink():
                path.chmod(path.stat().st_mode | 0o700 if path.is_dir() else 0o644)
        if records is not None:
            folder, shards = RunFolder(staged), RunFolder(source).shards()
            folder.rewrite_records(records.values())
            folder.write_status(add_work(folder.read_status(), *(s.read_status() for s in shards)))
        target.parent.mkdir(parents=True, exist_ok=True)
        staged.rename(target)
    return True


def _join_records(
    records: dict[int, Record], theirs: RunFolder, ours: RunFolder
) -> tuple[dict[int, Record], bool]:
    ours.recover_records()
    stored, new = ours.read_records_with_shards(), {}
    for index, record in sorted(records.items()):
        if index not in stored or (stored[index].retry and not record.retry):
            new[index] = record
        elif not record.retry and record.texts != stored[index].texts:  # Scores vary by processor.
            raise Conflict(f"the two runs have other outputs for example {record.id}.")
    if new:
        if mended := [index for index in new if index in stored]:
            ours.drop_scores(min(mended))
        ours.rewrite_records((stored | new).values())
        work = add_work(theirs.read_status(), *(part.read_status() for part in theirs.shards()))
        share = len(new) / max(work["generated"], len(new))
        work |= {"generated": len(new), "generation_seconds": work["generation_seconds"] * share}
        ours.write_status(add_work(ours.read_status() or {"state": "waiting"}, work))
    return stored | new, bool(new)


def _join_scores(theirs: RunFolder, ours: RunFolder, n: int, rivals: list[str]) -> bool:
    """Add the columns that we lack, or have only as old scores. Other variants go into `rivals`."""
    stored, statistics = ours.read_rows("scores", n), theirs.read_rows("statistics", n)
    grew = False
    for selection, row in theirs.read_rows("scores", n).items():
        old = stored.get(selection, row | {"metrics": {}})
        if old["outputs_sha256"] != row["outputs_sha256"]:
            rivals.append(f"{row['system']} at n={n}")
            continue
        lacking = []
        for column, score in row["metrics"].items():
            own = old["metrics"].get(column)
            if own is None or (is_old(own) and not is_old(score)):
                lacking.append(column)
            elif own["variant"] != score["variant"] and not is_old(score):
                rivals.append(f"{column} of {row['system']}")
        if lacking:
            if selection in statistics:
                ours.merge("statistics", n, {selection: _only(statistics[selection], lacking)})
            # Our row keeps what we have dismissed, and no warning of either is lost.
            warnings = dict.fromkeys(
                map(tuple, [*old.get("warnings", []), *row.get("warnings", [])])
            )
            joined = old | {"metrics": _only(row, lacking)["metrics"]}
            joined |= {"warnings": list(warnings)} if warnings else {}
            ours.merge("scores", n, {selection: joined})
            grew = True
    return grew


def _only(row: dict[str, Any], columns: list[str]) -> dict[str, Any]:
    by_column = (key for key in BY_COLUMN if key in row)
    return row | {key: {c: row[key][c] for c in columns if c in row[key]} for key in by_column}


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
