"""The verdict's figure, as SVG text that is the same whenever its table is."""

import io
from collections.abc import Sequence
from typing import Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from bench.report.tables.equal_novelty import JUDGED, NOVELTY, Match, Side

_COLOURS = ("#0072b2", "#d55e00", "#5f6672", "#009e73", "#aa3377")
_MARKERS = "osD^v"


@rc_context({"text.parse_math": False, "font.size": 9})  # A user's row may have a `$` in its name.
def verdict_figure(matches: Sequence[Match]) -> str:
    """A panel for each task and metric, with novelty along it."""
    figure = Figure(figsize=(max(6, 3 * len(matches)), 5.2), layout="constrained")
    panels = figure.subplots(len(JUDGED), len(matches), sharex=True, sharey="row", squeeze=False)
    systems = dict.fromkeys(side.system for match in matches for side in match.whole)
    keys = {
        system: Line2D(
            [], [], color=_COLOURS[i % len(_COLOURS)], marker=_MARKERS[i % len(_MARKERS)]
        )
        for i, system in enumerate(systems)
    }
    for metric, row in zip(JUDGED, panels, strict=True):
        for match, axes in zip(matches, row, strict=True):
            _draw(axes, match, metric, keys)
        row[0].set(ylabel=metric, ylim=(0, None))
    for match, top, bottom in zip(matches, panels[0], panels[-1], strict=True):
        kept, total = match.equal[0].n, match.whole[0].n
        how = f"equal on {kept} of {total}" if match.is_equal else f"never equal on {total}"
        top.set_title(f"{match.name}\nnovelty {how} sources", fontsize=9)
        bottom.set(xlabel=NOVELTY, xlim=(0, None))
    figure.legend(list(keys.values()), list(keys), loc="outside upper center", ncols=len(keys))
    figure.supxlabel(
        "Filled: the tested pair, with 95% intervals. Hollow: each selection, on all sources.",
        fontsize=9,
    )
    return as_svg(figure)


def _draw(axes: Axes, match: Match, metric: str, keys: dict[str, Line2D]) -> None:
    def point(side: Side) -> tuple[float, float]:
        return side.score(NOVELTY), side.score(metric)

    for system, key in keys.items():
        style: dict[str, Any] = {"color": key.get_color(), "marker": key.get_marker()}
        if curve := sorted(point(side) for side in match.rows if side.system == system):
            axes.plot(*zip(*curve, strict=True), linewidth=1, markerfacecolor="white", **style)
        for side in (x for x in match.equal[:2] if match.is_equal and x.system == system):
            axes.vlines(point(side)[0], *side.cell(metric).interval or (), color=key.get_color())
            axes.plot(*point(side), markersize=7, zorder=3, **style)


def as_svg(figure: Figure) -> str:
    svg = io.StringIO()
    with rc_context({"svg.hashsalt": "bench", "svg.fonttype": "none"}):
        figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return svg.getvalue()
