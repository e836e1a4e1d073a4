"""Holds `quality` and `valid` to 150 blind labels, and times the two on those outputs.

`judge_labels.csv` names published Quora outputs, each the best candidate that is no copy. A model
labelled them without seeing their systems or any score. For the times, run nothing else meanwhile.
"""

import argparse
import csv
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from bench.core.hardware import choose_hardware, limit_threads, reuse_freed_memory
from bench.core.storage import hash_json
from bench.data import Example, Quora
from bench.metrics import Novelty, Quality, Valid
from bench.published.unpacking import unpack_published
from bench.run_folder import RunFolder

LABELS = Path(__file__).with_name("judge_labels.csv")
QUESTIONS = ("fluent", "meaning", "reworded")


def labelled_outputs(data_dir: str | None) -> tuple[list[str], list[Example], list[bool]]:
    """The outputs, their examples, and whether each is good: a yes to all three questions."""
    examples = Quora().examples("test", data_dir)
    candidates = {"reference": {i: list(example.references) for i, example in enumerate(examples)}}
    with tempfile.TemporaryDirectory() as runs_dir:
        for folder in unpack_published(runs_dir, data_dir):
            if folder.parent.name == "quora":
                records = RunFolder(folder).read_records()
                system = folder.name.partition("-")[0]
                candidates[system] = {index: record.texts for index, record in records.items()}
    rows = list(csv.DictReader(LABELS.read_text("utf-8").splitlines()))
    outputs = [candidates[r["system"]][int(r["example"])][int(r["candidate"])] for r in rows]
    for row, output in zip(rows, outputs, strict=True):
        if not hash_json(output).startswith(row["hash"]):
            sys.exit(f"error: the outputs of {row['system']} have changed. Label them anew.")
    return (
        outputs,
        [examples[int(row["example"])] for row in rows],
        [all(row[question] == "1" for question in QUESTIONS) for row in rows],
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-dir", help="with Quora's file; else it is fetched")
    limit_threads()
    reuse_freed_memory()
    outputs, examples, labels = labelled_outputs(parser.parse_args().data_dir)
    novelty = Novelty().segment_scores(outputs, examples)
    good = sorted((i for i, is_good in enumerate(labels) if is_good), key=lambda i: -novelty[i])
    groups = {
        "good": good,
        "boldest third": good[: len(good) // 3],
        "bad": [i for i, is_good in enumerate(labels) if not is_good],
    }
    print(choose_hardware("auto").describe())
    for metric in (Quality(), Valid()):
        metric.score(["Load every model."], [Example("0", "Have all the networks read.")])
        started = time.perf_counter()
        passes = np.array(metric.segment_scores(outputs, examples)) > 0
        seconds = time.perf_counter() - started
        counts = (f"{name} {passes[group].sum()} of {len(group)}" for name, group in groups.items())
        print(f"{metric.name} passes {', '.join(counts)}, in {seconds:.1f} s")


if __name__ == "__main__":
    main()
