"""The results page's plots, as SVG text that is the same whenever the table is."""

import csv
from itertools import groupby

from matplotlib.figure import Figure

from bench.report.tables.figure import as_svg

NOVELTY = "novelty"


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
    return as_svg(figure)


def cost_plot(table_csv: str, seconds_csv: str) -> str:
    """`quality` on Quora against seconds a question, for each system's best selection.

    The `@checked` rows are left out, since the critic's time is not in the seconds.
    """
    figure = Figure(figsize=(7, 5), layout="constrained")
    axes = figure.subplots()
    rows = [
        row
        for row in csv.DictReader(table_csv.splitlines())
        if row["table"] == "quora" and not row["system"].endswith("@checked")
    ]
    points = {}
    for timed in csv.DictReader(seconds_csv.splitlines()):
        own = (row for row in rows if row["system"].partition("@")[0] == timed["system"])
        best = max(own, key=lambda row: float(row["quality"]))
        seconds = float(timed["seconds"])
        points[best["system"]] = seconds, float(best["quality"])
        axes.vlines(seconds, float(best["quality_low"]), float(best["quality_high"]), alpha=0.3)
    for name, (x, y) in points.items():
        axes.plot(x, y, "o", color="C0")
        is_right_taken = any(x < u < 2.5 * x and abs(v - y) < 2 for u, v in points.values())
        shift, end = (-5, "right") if is_right_taken else (5, "left")
        axes.annotate(name, (x, y), (shift, 0), textcoords="offset points", ha=end, va="center")
    axes.set(xscale="log", xlabel="seconds a question", ylabel="quality")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.margins(x=0.14)
    return as_svg(figure)


def learning_plot(table_csv: str) -> str:
    """A panel for each measure, with a line for each head."""
    figure = Figure(figsize=(9, 3), layout="constrained")
    labels = {
        "copies": "copies, %",
        "bertscore": "rescaled BERTScore",
        "translation_bleu": "BLEU, French into English",
    }
    rows = list(csv.DictReader(table_csv.splitlines()))
    for axes, (column, label) in zip(figure.subplots(1, 3), labels.items(), strict=True):
        for system, own in groupby(rows, lambda row: row["system"]):
            steps, values = zip(*((int(r["step"]), float(r[column])) for r in own), strict=True)
            axes.plot(steps, values, "o-", label=system)
        axes.set(xlabel="step", ylabel=label)
    axes.legend()
    return as_svg(figure)
