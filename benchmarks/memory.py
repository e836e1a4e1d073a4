"""The peak memory of a process on Linux, after each example that the default system paraphrases."""

import argparse
import json
import re
from pathlib import Path

from bench import Paraphraser
from bench.core.hardware import reuse_freed_memory
from bench.data import Sample


def peak_gigabytes() -> float:
    # Not getrusage, whose peak a process inherits from the one that started it.
    [kibibytes] = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(kibibytes) * 1024 / 1e9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--examples", type=int, default=20, help="from the bundled sample")
    parser.add_argument("--precision", default="auto")
    parser.add_argument("--json", action="store_true", help="print one list of gigabytes")
    arguments = parser.parse_args()
    reuse_freed_memory()
    paraphrase, peaks = Paraphraser(device="cpu", precision=arguments.precision), []
    for example in Sample().examples()[: arguments.examples]:
        paraphrase(example.source)
        peaks.append(peak_gigabytes())
        if not arguments.json:
            print(f"after {len(peaks)}: {peaks[-1]:.2f} GB", flush=True)
    if arguments.json:
        print(json.dumps(peaks))


if __name__ == "__main__":
    main()
