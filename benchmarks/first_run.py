"""Times a first run of 200 outputs, ranked among the published rows, against scoring alone.

Each is a process of its own, in an empty folder. Run nothing else meanwhile.
"""

import argparse
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.data import Quora
from bench.publishing.unpacking import unpack_split
from bench.report.finding import find_rows

ALLOWED = 1.3


def write_outputs(path: Path) -> None:
    """Those of a real system, so that the judge has its usual work."""
    with TemporaryDirectory() as root:
        unpack_split(task := Quora(), "test", task.examples(), Path(root))
        [row] = find_rows(root, ["dips"], {})
        path.write_text("".join(f"{output}\n" for output in row.outputs()), "utf-8")


def seconds(*settings: str) -> float:
    with TemporaryDirectory() as root:
        command = [sys.executable, "-m", "bench", "system=outputs", "task=quora", *settings]
        started = time.perf_counter()
        subprocess.run([*command, f"runs_dir={root}"], check=True, stdout=subprocess.DEVNULL)
        return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=2, help="the quickest of each counts")
    arguments, settings = parser.parse_known_args()
    with TemporaryDirectory() as folder:
        write_outputs(path := Path(folder, "outputs.txt"))
        settings += [f"system.path={path}", "limit=200"]
        times = [
            (seconds(*settings, "published=false"), seconds(*settings))
            for _ in range(arguments.repeats)
        ]
    alone, ranked = map(min, zip(*times, strict=True))
    print(f"scored alone: {alone:.1f} s; ranked among the published rows: {ranked:.1f} s")
    print(f"ratio: {ranked / alone:.2f}, where at most {ALLOWED} is wanted")


if __name__ == "__main__":
    main()
