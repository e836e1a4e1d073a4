"""How often `meaning` passes pairs that people labelled, on the halves that nothing was fitted to.

It takes the folders of judges to compare, and otherwise the bundled one. Last comes the `quality`
of correct paraphrases, which a model wrote without sight of the judge, and its agreement with
people's votes.
"""

import argparse
from pathlib import Path
from statistics import fmean

import numpy as np

from bench.core.hardware import reuse_freed_memory
from bench.data import Example
from bench.data.base import default_data_dir
from bench.data.judgements import CHOICE, REPORT, SETS, Rated, read_set
from bench.metrics import Meaning, Quality, Reworded
from bench.metrics.against_people import MEASURES
from bench.metrics.judge import PASS_MARK
from bench.training.judge.groups import SHOULD_PASS, pass_groups

NAMES = ("tpme", "demetr", "mqm_ted", "apty", "paranlu", "simpeval")
CORRECT = Path(__file__).parent / "new_text" / "mild_and_bold.tsv"
FEWEST_THAT_COUNT = 30


def pass_rate(judge: str, rows: list[Rated]) -> float:
    examples = [Example("", row.source) for row in rows]
    scores = Meaning(judge).segment_scores([row.outputs[0] for row in rows], examples)
    return 100 * fmean(score >= PASS_MARK for score in scores)


def print_passes(judge: str, sets: dict[str, dict[str, list[Rated]]]) -> None:
    rates: dict[str, list[float]] = {group: [] for group in SHOULD_PASS}
    for name, groups in sets.items():
        cells = []
        for group, rows in groups.items():
            if len(rows) >= FEWEST_THAT_COUNT:
                rates[group].append(pass_rate(judge, rows))
                cells.append(f"{group} {rates[group][-1]:.1f} (n = {len(rows)})")
        print(f"  {name}: {', '.join(cells)}", flush=True)
    print("  mean:", ", ".join(f"{group} {fmean(each):.1f}" for group, each in rates.items()))


def print_correct(judge: str) -> None:
    rows = [line.split("\t") for line in CORRECT.read_text("utf-8").splitlines()]
    sources, mild, bold = zip(*rows, strict=True)
    examples = [Example("", source) for source in sources]
    for name, outputs in (("mild", mild), ("bold", bold)):
        scores = (
            f"{m.name} {m.score(outputs, examples):.1f}" for m in (Quality(judge), Reworded())
        )
        print(f"  {len(rows)} {name}: {', '.join(scores)}")


def print_votes(judge: str, rows: list[Rated]) -> None:
    """The PARAvMF paper's raters chose the output that is fluent, faithful and novel."""
    examples = [Example("", row.source) for row in rows]
    one, other = (
        np.array(Quality(judge).segment_scores([row.outputs[side] for row in rows], examples))
        for side in (0, 1)
    )
    votes = np.array([row.rating for row in rows])
    for name, taken in (("all", slice(None)), ("untied", one != other)):
        agreement = 100 * MEASURES[CHOICE]((one - other)[taken], votes[taken])
        print(f"  votes on {name} pairs: {agreement:.1f} (n = {len(votes[taken])})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("judges", nargs="*", default=["bundled"])
    parser.add_argument("--data-dir", type=Path, default=default_data_dir())
    parser.add_argument("--size", type=int, default=200, help="the most pairs of a group")
    arguments = parser.parse_args()
    reuse_freed_memory()
    rows = {name: read_set(name, REPORT, arguments.data_dir) for name in NAMES}
    sets = {name: pass_groups(rows[name], SETS[name].equal_from, arguments.size) for name in NAMES}
    for judge in arguments.judges:
        print(judge)
        print_passes(judge, sets)
        print_correct(judge)
        print_votes(judge, read_set("choices_paravmf", REPORT, arguments.data_dir))


if __name__ == "__main__":
    main()
