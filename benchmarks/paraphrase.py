"""Times `paraphrase system=llm` from start to end, here and at an earlier commit, on Linux.

The models must have been downloaded. Run nothing else meanwhile.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path

from release import ROOT, checked_out

SENTENCES = Path(__file__).parent / "new_text" / "sentences.txt"


def measure(tree: Path, name: str, precision: str, texts: list[str]) -> float:
    """Prints the outputs and the figures, and returns the seconds."""
    command = [sys.executable, "-m", "bench", "paraphrase", "system=llm", f"precision={precision}"]
    started, pipe = time.perf_counter(), subprocess.PIPE
    process = subprocess.Popen(command, cwd=tree, stdin=pipe, stdout=pipe, text=True)
    assert process.stdin and process.stdout
    with process.stdin:
        process.stdin.writelines(f"{text}\n" for text in texts)
    times = []
    for line in process.stdout:
        times.append(time.perf_counter() - started)
        print(f"    {line}", end="")
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - started
    if status or len(times) != len(texts):
        sys.exit(f"The command failed in {name}.")
    print(
        f"{name}, precision={precision}, {len(texts)} sentences: {seconds:.0f} s, the first after "
        f"{times[0]:.0f} s, peak {usage.ru_maxrss * 1024 / 1e9:.1f} GB",
        flush=True,
    )
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--commit", default="5310c09")
    parser.add_argument("--sentences", type=int, default=30)
    arguments = parser.parse_args()
    texts = SENTENCES.read_text("utf-8").splitlines()[: arguments.sentences]
    now = measure(ROOT, "this checkout", "auto", texts)  # Which is int8, on an x86 processor.
    with checked_out(arguments.commit) as earlier:
        for precision in ("auto", "int8"):
            print(f"speedup: {measure(earlier, arguments.commit, precision, texts) / now:.2f}")
    for precision in ("auto", "float32"):  # The second is what other processors get.
        measure(ROOT, "this checkout", precision, texts[:1])


if __name__ == "__main__":
    main()
