"""Times the leaderboard over many run folders, and the page with many outputs.

Each is set against merely parsing the files that it must read. Run nothing else meanwhile.
"""

import argparse
import json
import shutil
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

from bench import run
from bench.data import FileTask, Sample
from bench.data.base import REFERENCE_METRICS
from bench.metrics import IoU, Novelty
from bench.report import rebuild_leaderboard, write_report
from bench.systems import Copy, Outputs


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def parse(paths: Iterable[Path]) -> None:
    for path in paths:
        data = path.read_bytes()
        for piece in data.splitlines() if path.suffix == ".jsonl" else [data]:
            json.loads(piece)


def show(name: str, taken: float, floor: float) -> None:
    print(f"{name}: {taken:.2f} s, {taken / floor:.1f} times the parsing alone")


def time_leaderboard(root: Path, folders: int) -> None:
    first = run(Copy(), Sample(), metrics=REFERENCE_METRICS, runs_dir=root).folder
    for number in range(1, folders):
        shutil.copytree(first, first.with_name(f"copy-{number}"))
    floor = seconds(lambda: parse([*root.glob("*/*/run.json"), *root.glob("*/*/scores/*")]))
    show(f"leaderboard of {folders} folders", seconds(lambda: rebuild_leaderboard(root)), floor)


def time_page(root: Path, systems: int, examples: int, keep: Path | None) -> None:
    rng, words = np.random.default_rng(0), " ".join(e.source for e in Sample().examples()).split()
    sources = rng.choice(words, (examples, 20))
    (root / "sources.txt").write_text("\n".join(map(" ".join, sources)), encoding="utf-8")
    for number in range(systems):
        outputs = np.where(
            rng.random(sources.shape) < 0.3, rng.choice(words, sources.shape), sources
        )
        (root / "outputs.txt").write_text("\n".join(map(" ".join, outputs)), encoding="utf-8")
        system = Outputs(root / "outputs.txt", "text")
        system.name = f"system_{number}"
        run(
            system,
            FileTask(root / "sources.txt", format="text"),
            metrics=[IoU(), Novelty()],
            runs_dir=root,
        )
    floor = seconds(lambda: parse(root.glob("*/*/**/*.json*")))
    page = keep or root / "report.html"
    show(
        f"page of {systems} systems × {examples}", seconds(lambda: write_report(root, page)), floor
    )
    print(f"its size: {page.stat().st_size / 1e6:.1f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folders", type=int, default=1000)
    parser.add_argument("--systems", type=int, default=20)
    parser.add_argument("--examples", type=int, default=2000)
    parser.add_argument("--keep", type=Path, help="where to leave the page")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as other:
        time_leaderboard(Path(one), options.folders)
        time_page(Path(other), options.systems, options.examples, options.keep)


if __name__ == "__main__":
    main()
