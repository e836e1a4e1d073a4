"""Times `python -m bench report` on many run folders, here and at an earlier commit.

The earlier commit makes the folders, so that both can read them, and each side gets its own copy.
Run nothing else meanwhile.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from release import ROOT, checked_out

WANTED = 4
# Ten systems on four tasks. It must run on 5310c09 too.
MAKE_RUNS = """
import sys
from bench import run
from bench.data import MRPC, MSCOCO, ParaSCI, Quora
from bench.data.base import REFERENCE_METRICS
from bench.systems import Candidate, Copy, Generation, System, example_rng

class Noisy(System):
    def __init__(self, share):
        self._share = share

    def generate(self, examples, seed):
        return [Generation([Candidate(self._spoil(e, example_rng(seed, e)))]) for e in examples]

    def _spoil(self, example, rng):
        words = example.source.split()
        return " ".join(rng.choice(words) if rng.random() < self._share else w for w in words)

for task in (Quora(), MRPC(), MSCOCO(), ParaSCI()):
    for system in (Copy(), *(Noisy(step / 20) for step in range(2, 11))):
        run(system, task, metrics=REFERENCE_METRICS, runs_dir=sys.argv[1], limit=int(sys.argv[2]))
"""


def python_in(tree: Path, *arguments: object) -> float:
    """Returns the seconds that it took."""
    command, started = [sys.executable, *map(str, arguments)], time.perf_counter()
    environment = os.environ | {"PYTHONPATH": str(tree)}
    subprocess.run(command, cwd=tree, env=environment, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started


def make_folders(tree: Path, root: Path, count: int, examples: int) -> None:
    """Running them all would take many minutes, so the rest are copies, as other seeds."""
    python_in(tree, "-c", MAKE_RUNS, root, examples)
    made = sorted(path.parent for path in root.glob("*/*/run.json"))
    for number in range(len(made), count):
        seed, first = number // len(made), made[number % len(made)]
        copy = shutil.copytree(first, first.with_name(f"{first.name}-{seed}"))
        manifest = json.loads((copy / "run.json").read_bytes())
        manifest["identity"]["seed"] = seed
        (copy / "run.json").write_text(json.dumps(manifest, indent=1), "utf-8")


def time_report(tree: Path, folders: Path) -> float:
    with TemporaryDirectory() as temporary:
        root = shutil.copytree(folders, Path(temporary, "runs"))
        python_in(tree, "-m", "bench", "--version")  # Python compiles the package only once.
        return python_in(tree, "-m", "bench", "report", f"runs_dir={root}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--commit", default="5310c09")
    parser.add_argument("--folders", type=int, default=1000, help="at least 40")
    parser.add_argument("--examples", type=int, default=200, help="in each folder")
    options = parser.parse_args()
    with checked_out(options.commit) as earlier, TemporaryDirectory() as folders:
        make_folders(earlier, Path(folders), options.folders, options.examples)
        count = len(list(Path(folders).glob("*/*/run.json")))
        before, now = (time_report(tree, Path(folders)) for tree in (earlier, ROOT))
    print(f"report on {count} folders: {before:.1f} s at {options.commit}, {now:.1f} s here")
    print(f"speedup: {before / now:.2f}, where at least {WANTED} is wanted")


if __name__ == "__main__":
    main()
