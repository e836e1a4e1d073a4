"""The results page's plots, as SVG text that is the same whenever the table is."""

import csv
import io
from itertools import groupby

from matplotlib import rc_context
from matplotlib.figure import Figure

NOVELTY = "novelty@normalize=True"


def dial_plot(table_csv: str) -> str:
    """`meaning` against novelty, with a line through each system's selections."""
    figure = Figure(figsize=(6, 4), layout="constrained")
    axes = figure.subplots()
    rows = csv.DictReader(table_csv.splitlines())
    by_system = groupby(rows, lambda row: row["system"].partition("@")[0])
    for (system, selections), marker in zip(by_system, "os^", strict=True):
        points = sorted(
            [float(row[column]) for column in (NOVELTY, "meaning", "meaning_low", "meaning_high")]
            for row in selections
        )
        novelty, meaning, low, high = zip(*points, strict=True)
        [line] = axes.plot(novelty, meaning, marker=marker, label=system)
        axes.fill_between(novelty, low, high, color=line.get_color(), alpha=0.15, linewidth=0)
    axes.set(xlabel="novelty", ylabel="meaning", ylim=(0, 100))
    axes.legend()
    svg = io.StringIO()
    with rc_context({"svg.hashsalt": "bench", "svg.fonttype": "none"}):
        figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return svg.getvalue()
