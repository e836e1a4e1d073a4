"""The verb `correlate`: metrics against WMT's human judgements, as a table."""

import re
from dataclasses import replace
from pathlib import Path

from omegaconf import DictConfig

from bench.cli.building import as_list, build_metrics
from bench.cli.display import show_text
from bench.core.errors import BenchError, require_limit
from bench.data.wmt import Judgements, read_judgements
from bench.metrics import Metric
from bench.report.correlation import correlate, prepare
from bench.report.tables import write_sections
from bench.report.tables.layout import SYSTEM, TAU, Cell, Line, Section
from bench.report.tables.papers import add_paper

_PAPERS_TEST_SET = "newstest2018"


def correlate_metrics(config: DictConfig) -> None:
    root, sections = Path(str(config.runs_dir)).expanduser(), []
    for judgements, metrics in load_correlation(config):
        title = f"{judgements.pair}, {judgements.test_set}, {len(judgements.segments):,} segments"
        note = "n counts pairs of translations. A tie is discordant. Intervals resample segments."
        section = Section(title, {}, {TAU: True}, [], [note])
        for metric in metrics:
            found = correlate(metric, judgements, root / "correlations")
            cells = {TAU: Cell(found.tau, (found.low, found.high))}
            section.lines.append(
                Line(metric.column, SYSTEM, _label(metric), found.pairs, None, cells)
            )
        if judgements.test_set == _PAPERS_TEST_SET:
            add_paper(section, "rd_table7", judgements.pair)
        sections.append(section)
    paths = write_sections(root, str(config.name), "Agreement with people", sections)
    show_text(f"{paths['md'].read_text(encoding='utf-8')}\n" + "\n".join(map(str, paths.values())))


def load_correlation(config: DictConfig) -> list[tuple[Judgements, list[Metric]]]:
    """All that can fail does so here, before any scoring."""
    limit = require_limit(config.limit)
    pairs = list(dict.fromkeys(map(str, as_list(config.pairs))))
    if not pairs or not all(re.fullmatch("[a-z]+-[a-z]+", pair) for pair in pairs):
        raise BenchError(f"pairs must list language pairs, such as [de-en]; got {pairs}.")
    if not (metrics := build_metrics(config, list)):
        raise BenchError("Name the metrics to correlate: metrics=[bleu,chrf].")
    folder = Path(str(config.judgements)).expanduser()
    return [
        (
            replace(judgements, segments=judgements.segments[:limit]),
            [prepare(metric, judgements, config.normalize, config.device) for metric in metrics],
        )
        for judgements in (read_judgements(folder, pair) for pair in pairs)
    ]


def _label(metric: Metric) -> str:
    """Its model and the like. What it says of pooling a corpus does not hold for one segment."""
    facts = metric.describe().items()
    return ", ".join(f"{k}: {v}" for k, v in facts if k not in ("level", "effective_order"))
