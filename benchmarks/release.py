"""Times a system of this checkout against the same system of an earlier commit, both warm.

The two take each question in turn, so a machine that drifts slows both. Their samples differ, and
so does their work, so use several questions. Run nothing else meanwhile.
"""

import argparse
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.data import Sample

ROOT = Path(__file__).parents[1]
# It must run on 5310c09 too.
WORKER = """
import sys, time
from bench import systems
from bench.core.hardware import choose_hardware, limit_threads, reuse_freed_memory
from bench.data import Example

limit_threads()
reuse_freed_memory()
system = getattr(systems, sys.argv[1])()
system.load(choose_hardware("cpu", sys.argv[2], system.has_int8))
for line in sys.stdin:
    started = time.perf_counter()
    system.generate([Example("0", line.strip())], 0)
    print(time.perf_counter() - started, flush=True)
"""


@contextmanager
def checked_out(commit: str) -> Iterator[Path]:
    """A folder with that commit's package."""
    with TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", commit, "bench"], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        yield Path(folder)


def start_worker(tree: Path, system: str, precision: str) -> subprocess.Popen[str]:
    command = [sys.executable, "-c", WORKER, system, precision]
    pipe = subprocess.PIPE
    return subprocess.Popen(command, cwd=tree, stdin=pipe, stdout=pipe, text=True)


def seconds_for(worker: subprocess.Popen[str], question: str) -> float:
    assert worker.stdin and worker.stdout
    print(question, file=worker.stdin, flush=True)
    return float(worker.stdout.readline())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--commit", default="5310c09")
    parser.add_argument("--system", default="ReflectiveDecoding", help="a class of bench.systems")
    parser.add_argument("--precision", default="int8")
    parser.add_argument("--questions", type=int, default=6, help="from the bundled sample")
    arguments = parser.parse_args()
    warm_up, *questions = (e.source for e in Sample().examples()[: arguments.questions + 1])
    with (
        checked_out(arguments.commit) as earlier,
        start_worker(earlier, arguments.system, arguments.precision) as old,
        start_worker(ROOT, arguments.system, arguments.precision) as new,
    ):
        seconds_for(old, warm_up)
        seconds_for(new, warm_up)
        times = [(seconds_for(old, each), seconds_for(new, each)) for each in questions]
    before, now = zip(*times, strict=True)
    for name, seconds in ((arguments.commit, before), ("this checkout", now)):
        each = " ".join(f"{value:.1f}" for value in seconds)
        print(f"{name}: {sum(seconds) / len(seconds):.2f} s a question ({each})")
    print(f"speedup: {sum(before) / sum(now):.2f}")


if __name__ == "__main__":
    main()
