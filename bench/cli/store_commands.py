"""The verbs that look after a `runs_dir`: `published`, `pack`, `merge` and `status`."""

import shlex
from pathlib import Path

from omegaconf import DictConfig

from bench.cli.building import data_dir, describe_recipe, runs_dir
from bench.cli.display import show_text
from bench.cli.overrides import spell
from bench.core.errors import BenchError
from bench.core.progress import in_words
from bench.published.packing import pack, repack_scores
from bench.published.unpacking import unpack_published
from bench.report.leaderboard import LEADERBOARD
from bench.run_folder import RunFolder
from bench.runs.merging import merge_runs
from bench.runs.watching import FINISHED, RunProgress, watch_runs


def unpack_rows(config: DictConfig) -> None:
    unpack_published(runs_dir(config), data_dir(config))
    show_text(f"Leaderboard: {runs_dir(config) / LEADERBOARD}")


def pack_run(config: DictConfig) -> None:
    if config.input is None:
        raise BenchError("pack needs a run: input=FOLDER.")
    folder = RunFolder(Path(str(config.input)).expanduser())
    if config.commit is not None:
        row, path = pack(
            folder,
            commit=str(config.commit),
            command=config.command,
            recipe=describe_recipe(config.recipe) if "recipe" in config else None,
            data_dir=data_dir(config),
        )
    elif folder.read_publication():
        row, path = repack_scores(folder)
    else:
        raise BenchError("pack needs the commit that made the run: commit=HASH.")
    show_text(f"{row.examples} examples: {path}")


def merge_folder(config: DictConfig) -> None:
    if config.input is None:
        raise BenchError("merge needs the runs to take in: input=FOLDER.")
    merged = merge_runs(str(config.input), runs_dir(config))
    lines = [f"added     {place}" for place in merged.added]
    lines += [f"extended  {place}" for place in merged.extended]
    counts = f"{len(merged.added)} added, {len(merged.extended)} extended"
    show_text("\n".join([*lines, f"{counts}, {len(merged.unchanged)} already here."]))
    if merged.conflicts:
        listed = "".join(f"\n  {conflict}" for conflict in merged.conflicts)
        raise BenchError(f"These could not be joined to yours, which are unchanged:{listed}")


def show_status(config: DictConfig) -> None:
    root = runs_dir(config)
    if not (runs := watch_runs(root)):
        raise BenchError(f"{root} holds no runs. Name their folder with runs_dir=.")
    lines = [f"{'state':<12} {'done':>13} {'failed':>7} {'time left':>10}  run"]
    for run in runs:
        done = f"{run.done}/{run.wanted or '?'}"
        left = "" if run.seconds_left is None else in_words(run.seconds_left)
        lines.append(f"{run.state:<12} {done:>13} {run.failed:>7} {left:>10}  {run.place}")
        if run.error:
            lines.append(f"    error: {run.error.splitlines()[0]}")
        if run.state not in (FINISHED, "published", "damaged") or (run.failed and run.command):
            lines.append(f"    resume: {_resuming_command(run, root)}")
    show_text("\n".join(lines))


def _resuming_command(run: RunProgress, root: Path) -> str:
    if not run.command:
        return "no command is recorded; repeat the one that started it, as in its config.yaml"
    there = Path(run.directory or ".")
    if not there.is_dir() or there.samefile("."):  # Another machine's paths mean nothing here.
        place, start = root, ""
    else:
        place, start = root.resolve(), f"cd {shlex.quote(str(there))} && "
    setting = "" if place == Path("runs") else " " + shlex.quote(f"runs_dir={spell(str(place))}")
    return start + run.command + setting
