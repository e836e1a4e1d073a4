"""Times each feature through each interface, start-up included, and writes docs/interfaces.csv.

Each time is that of a new process in an empty folder, and the interfaces are set to the same work:
one answer a source, with no second attempt. Metrics score the last of UPSA's Quora outputs, and
systems reword the last of Quora's test questions. Rows that are not timed again stay in the file.
Run nothing else meanwhile.
"""

import argparse
import compileall
import csv
import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import hydra
from omegaconf import OmegaConf

from bench.core.hardware import INT8, choose_hardware, limit_threads
from bench.data import Quora, QuoraUPSA
from bench.data.base import default_data_dir
from bench.metrics.names import standard_metrics
from bench.systems.baselines.llm import DEFAULT_MODEL
from release import ROOT, checked_out

Command = list[str]
Row = dict[str, str]


@dataclass(frozen=True)
class Feature:
    small: int
    large: int
    system: str = "outputs"
    settings: dict[str, Any] = field(default_factory=dict)
    precision: str = "auto"
    metrics: tuple[str, ...] = ("copy_rate",)  # A run must score something, and this is the least.
    critic: bool = False
    before: tuple[str, ...] = ("run",)  # The interfaces to time at the earlier commit too.


SACREBLEU = ("bleu", "chrf", "ter")
OTHER_STRINGS = ("sari", "novelty", "ibleu", "rouge1", "rouge2", "rougeL", "iou", "wer")
OF_FILE = {"path": "outputs.txt"}
USUAL = {
    "bleu_chrf_ter": Feature(20, 5000, settings=OF_FILE, metrics=SACREBLEU),
    "other_strings": Feature(20, 5000, settings=OF_FILE, metrics=OTHER_STRINGS),
    "standard": Feature(20, 1000, settings=OF_FILE, metrics=tuple(standard_metrics(True))),
    "paravmf": Feature(5, 800, "paravmf", before=("run", "paraphrase")),
    "rd_plus": Feature(1, 12, "rd_plus", precision=INT8),
}
FEATURES = USUAL | {
    "rd": Feature(1, 5, "rd", precision=INT8),
    "llm": Feature(1, 20, "llm", {"model": DEFAULT_MODEL, "samples": 6}, INT8),  # As it is now.
    "paravmf_plus": Feature(1, 64, "paravmf_plus", critic=True),
    "roundtrip_t5": Feature(1, 48, "roundtrip_t5"),
    "prompted_small": Feature(1, 128, "prompted_small"),
    "cgmh": Feature(1, 8, "cgmh", precision=INT8),
}
SIZES = ("small", "large")
INTERFACES = ("run", "experiment", "bench.run", "bench.score", "paraphrase", "Paraphraser")
COLUMNS = (
    *("feature", "size", "n", "interface", "seconds", "earlier_seconds", "earlier_commit"),
    *("floor_seconds", "floor", "hardware"),
)

TASK = {"path": "sources.txt", "references": "references.txt", "format": "text"}
ONE_ANSWER = {"attempts": 1, "keep_copies": True}
AS_WRITTEN = {"protect": False, "split_sentences": False}

# All but the floors must run on 5310c09 too. Each program starts with `READ`.
READ = """
import bench
sources, references, outputs = (
    open(f"{{name}}.txt", encoding="utf-8").read().splitlines()
    for name in ("sources", "references", "outputs")
)
"""
RUN = """
import bench.data, bench.systems
bench.run({system}, bench.data.FileTask(**{task}), **{options})
"""
SCORE = """
bench.score(outputs, sources=sources, references=references, metrics={metrics}, normalize=True)
"""
PARAPHRASER = """
import bench.systems
list(bench.Paraphraser({system}, **{answer}).each(sources))
"""
BARE = """
from bench.core.hardware import reuse_freed_memory
from bench.data import Example
reuse_freed_memory()
examples = [Example(str(i), s, (r,)) for i, (s, r) in enumerate(zip(sources, references))]
"""
BARE_METRICS = """
from bench.metrics import by_name
for name in {metrics}:
    by_name(name).under().score(outputs, examples)
"""
BARE_SYSTEM = """
import bench.systems
from bench.systems.attempt import hardware_for, load
system = {system}
load(system, hardware_for(system, "auto", {precision!r}))
for start in range(0, len(examples), system.block_size):
    system.generate(examples[start : start + system.block_size], 0)
"""


def overrides(settings: dict[str, Any], prefix: str = "") -> Command:
    return [f"{prefix}{key}={json.dumps(value)}" for key, value in settings.items()]


def system_in_python(feature: Feature) -> str:
    """The call that builds what the system's YAML file describes."""
    with hydra.initialize_config_module("bench.conf", version_base="1.3"):
        described: Any = OmegaConf.to_container(hydra.compose(f"system/{feature.system}").system)
    described.pop("name", None)
    return f"{described.pop('_target_')}(**{described | feature.settings})"


def shared_options(feature: Feature) -> dict[str, Any]:
    options = {"metrics": list(feature.metrics), "selections": ["top"], "normalize": True}
    return options | {"precision": feature.precision, "published": False}


def answer_options(feature: Feature) -> dict[str, Any]:
    return ONE_ANSWER | AS_WRITTEN | {"critic": feature.critic, "precision": feature.precision}


def program(feature: Feature, *parts: str) -> Command:
    code = "".join([READ, *parts]).format(
        system=system_in_python(feature),
        task=TASK,
        options=shared_options(feature),
        answer=answer_options(feature),
        metrics=list(feature.metrics),
        precision=feature.precision,
    )
    return ["-c", code]


def commands(feature: Feature) -> dict[str, Command]:
    """Python's arguments, by interface."""
    bench, options = ["-m", "bench"], overrides(shared_options(feature))
    system = [f"system={feature.system}", *overrides(feature.settings, "system.")]
    scoring = {
        "run": [*bench, *system, "task=file", *overrides(TASK, "task."), *options],
        "experiment": [*bench, "--config-dir", ".", "experiment=timed", *options],
        "bench.run": program(feature, RUN),
    }
    if feature.system == "outputs":
        return scoring | {"bench.score": program(feature, SCORE)}
    answer = overrides(answer_options(feature))
    return scoring | {
        "paraphrase": [*bench, "paraphrase", *system, "input=sources.txt", *answer],
        "Paraphraser": program(feature, PARAPHRASER),
    }


def floor(feature: Feature) -> tuple[str, Command]:
    """What it is, and Python's arguments."""
    if feature.metrics == SACREBLEU:
        files = ["references.txt", "--input", "outputs.txt", "--force"]
        return "sacreBLEU's command", ["-m", "sacrebleu", *files, "--metrics", *SACREBLEU]
    if feature.system == "outputs":
        return "the metrics alone", program(feature, BARE, BARE_METRICS)
    return "loading and generating alone", program(feature, BARE, BARE_SYSTEM)


def input_files(feature: Feature, n: int) -> dict[str, str]:
    """The text of each, by its name."""
    is_scoring = feature.system == "outputs"
    examples = (QuoraUPSA() if is_scoring else Quora()).examples("test")[-n:]
    lines = {
        "sources.txt": [example.source for example in examples],
        "references.txt": [example.references[0] for example in examples],
        "outputs.txt": QuoraUPSA().outputs(Path(default_data_dir()))[-n:] if is_scoring else [],
    }
    experiment = {
        "tables": {"timed": {"task": "file", "settings": TASK, "metrics": feature.metrics}},
        "rows": {"timed": {"system": feature.system, "settings": feature.settings}},
    }
    files = {name: "".join(f"{line}\n" for line in each) for name, each in lines.items()}
    return files | {"experiment/timed.yaml": json.dumps(experiment)}


def seconds(command: Command, files: dict[str, str], tree: Path = ROOT) -> str:
    """Of a new process with the package in `tree`, in a folder that holds only the `files`."""
    with TemporaryDirectory() as folder:
        for name, text in files.items():
            Path(folder, name).parent.mkdir(exist_ok=True)
            Path(folder, name).write_text(text, "utf-8")
        environment, started = os.environ | {"PYTHONPATH": str(tree)}, time.perf_counter()
        ended = subprocess.run(
            [sys.executable, *command], cwd=folder, env=environment, capture_output=True, text=True
        )
        elapsed = time.perf_counter() - started
    if ended.returncode:
        sys.exit(f"{ended.stderr}error: this failed in {tree}: {' '.join(command)}")
    return f"{elapsed:.2f}"


def measure(name: str, arguments: argparse.Namespace, earlier: Path) -> Iterator[Row]:
    feature = FEATURES[name]
    what, bare = floor(feature)
    before = feature.before if arguments.before is None else arguments.before
    hardware = ", ".join(f"{k}: {v}" for k, v in choose_hardware().describe().items())
    seconds(bare, input_files(feature, 1))  # So that no time holds a download or a cold disk.
    for size in arguments.sizes:
        files = input_files(feature, n := arguments.n or getattr(feature, size))
        shared = {"feature": name, "size": size, "n": str(n), "hardware": hardware}
        shared |= {"floor_seconds": seconds(bare, files), "floor": what}
        for interface, command in commands(feature).items():
            if interface in arguments.interfaces:
                row = shared | {"interface": interface, "seconds": seconds(command, files)}
                if interface in before:
                    row["earlier_seconds"] = seconds(command, files, earlier)
                    row["earlier_commit"] = arguments.commit
                yield row


def read_rows(path: Path) -> list[Row]:
    return list(csv.DictReader(path.read_text("utf-8").splitlines())) if path.exists() else []


def store(row: Row, path: Path) -> None:
    """Rows of its feature and size with another input or machine go, as they do not compare."""
    group, conditions = itemgetter("feature", "size"), itemgetter("n", "hardware")
    kept = (
        r for r in read_rows(path) if group(r) != group(row) or conditions(r) == conditions(row)
    )
    rows = {place(each): each for each in kept}
    rows[place(row)] = rows.get(place(row), {}) | row
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, COLUMNS, lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows[key] for key in sorted(rows))


def place(row: Row) -> tuple[int, int, int]:
    feature, size = list(FEATURES).index(row["feature"]), SIZES.index(row["size"])
    return feature, size, INTERFACES.index(row["interface"])


def show(rows: list[Row]) -> None:
    def line(*cells: str) -> None:
        print(f"| {' | '.join(cells)} |")

    print("Seconds, with those of the earlier commit in brackets.\n")
    heading = ("Feature", "n", *INTERFACES, "Floor or peer", "Slowest / fastest")
    line(*heading)
    line(*["---"] * len(heading))
    for (name, n), alike in groupby(rows, itemgetter("feature", "n")):
        cells, times, floors = dict.fromkeys(INTERFACES, ""), [], []
        for row in alike:
            before = f" ({float(row['earlier_seconds']):.1f})" if row["earlier_seconds"] else ""
            times.append(float(row["seconds"]))
            floors.append(float(row["floor_seconds"]))
            cells[row["interface"]] = f"{times[-1]:.1f}{before}"
        line(name, n, *cells.values(), f"{min(floors):.1f}", f"{max(times) / min(times):.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--features", nargs="*", choices=FEATURES, default=list(USUAL))
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=SIZES)
    parser.add_argument("--n", type=int, help="examples, in place of those of the size")
    parser.add_argument("--interfaces", nargs="+", choices=INTERFACES, default=INTERFACES)
    parser.add_argument("--commit", default="5310c09")
    parser.add_argument("--before", nargs="*", choices=INTERFACES, help="to time at the commit too")
    parser.add_argument("--csv", type=Path, default=ROOT / "docs/interfaces.csv")
    arguments = parser.parse_args()
    limit_threads()
    with checked_out(arguments.commit) as earlier:
        for tree in (ROOT, earlier):
            compileall.compile_dir(tree / "bench", quiet=1)
        for name in arguments.features:
            for row in measure(name, arguments, earlier):
                store(row, arguments.csv)  # At once, so that a stop loses nothing.
                print(name, row["n"], row["interface"], row["seconds"], file=sys.stderr)
    show(read_rows(arguments.csv))


if __name__ == "__main__":
    main()
