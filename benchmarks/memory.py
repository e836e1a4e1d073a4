"""A process's memory on Linux, after each example that `rd` paraphrases."""

import argparse
import ctypes
import json
import re
from pathlib import Path

from bench import Paraphraser
from bench.core.hardware import reuse_freed_memory
from bench.data import Sample
from bench.systems import ReflectiveDecoding


def peak_gigabytes() -> float:
    # Not getrusage, whose peak a process inherits from the one that started it.
    [kibibytes] = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(kibibytes) * 1024 / 1e9


class _Mallinfo(ctypes.Structure):
    """glibc's `struct mallinfo2`."""

    _names = "arena ordblks smblks hblks hblkhd usmblks fsmblks uordblks fordblks keepcost"
    _fields_ = [(name, ctypes.c_size_t) for name in _names.split()]


def allocated_gigabytes() -> float:
    """What a leak raises. The peak also rises, by chance, as freed blocks fragment."""
    mallinfo = ctypes.CDLL(None).mallinfo2
    mallinfo.restype = _Mallinfo
    usage = mallinfo()
    return float(usage.uordblks + usage.hblkhd) / 1e9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--examples", type=int, default=20, help="from the bundled sample")
    parser.add_argument("--precision", default="auto")
    parser.add_argument("--json", action="store_true", help="print two lists of gigabytes")
    arguments = parser.parse_args()
    reuse_freed_memory()
    paraphrase = Paraphraser(ReflectiveDecoding(), device="cpu", precision=arguments.precision)
    peaks, allocated = [], []
    for example in Sample().examples()[: arguments.examples]:
        paraphrase(example.source)
        peaks.append(peak_gigabytes())
        allocated.append(allocated_gigabytes())
        if not arguments.json:
            sizes = f"peak {peaks[-1]:.2f} GB, allocated {allocated[-1]:.2f} GB"
            print(f"after {len(peaks)}: {sizes}", flush=True)
    if arguments.json:
        print(json.dumps({"peak": peaks, "allocated": allocated}))


if __name__ == "__main__":
    main()
