"""The verb `correlate`: metrics against people's judgements, as a table."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from omegaconf import DictConfig

from bench.cli.agreement_table import Study, load_study
from bench.cli.building import as_list, build_metrics, runs_dir
from bench.cli.display import show_text
from bench.core.errors import BenchError, require_limit
from bench.data.judgements import TUNE
from bench.data.wmt import Judgements, read_judgements
from bench.metrics import Metric
from bench.report.correlation import correlate, label, prepare
from bench.report.tables import write_sections
from bench.report.tables.layout import SYSTEM, TAU, Cell, Line, Section
from bench.report.tables.papers import add_paper

_PAPERS_TEST_SET = "newstest2018"


def correlate_metrics(config: DictConfig) -> None:
    root = runs_dir(config)
    sections = load_correlation(config).sections(root / "correlations")
    is_trial = config.sets is not None and config.split == TUNE  # It must replace no real table.
    name = f"{config.name}_{TUNE}" if is_trial else str(config.name)
    paths = write_sections(root, name, "Agreement with people", sections)
    show_text(f"{paths['md'].read_text(encoding='utf-8')}\n" + "\n".join(map(str, paths.values())))


@dataclass(frozen=True)
class _Translations:
    pairs: list[tuple[Judgements, list[Metric]]]

    def sections(self, store: Path) -> list[Section]:
        return [_section(judgements, metrics, store) for judgements, metrics in self.pairs]


def load_correlation(config: DictConfig) -> Study | _Translations:
    """All that can fail does so here, before any scoring."""
    if not (metrics := build_metrics(config, list)):
        raise BenchError("Name the metrics to correlate: metrics=[bleu,chrf].")
    if config.sets is not None:
        return load_study(config, metrics)
    limit = require_limit(config.limit)
    pairs = list(dict.fromkeys(map(str, as_list(config.pairs))))
    if not pairs or not all(re.fullmatch("[a-z]+-[a-z]+", pair) for pair in pairs):
        raise BenchError(f"pairs must list language pairs, such as [de-en]; got {pairs}.")
    folder, loaded = Path(str(config.judgements)).expanduser(), []
    for judgements in (read_judgements(folder, pair) for pair in pairs):
        prepared = [prepare(each, judgements, config.normalize, config.device) for each in metrics]
        loaded.append((replace(judgements, segments=judgements.segments[:limit]), prepared))
    return _Translations(loaded)


def _section(judgements: Judgements, metrics: list[Metric], store: Path) -> Section:
    title = f"{judgements.pair}, {judgements.test_set}, {len(judgements.segments):,} segments"
    note = "n counts pairs of translations. A tie is discordant. Intervals resample segments."
    section = Section(title, {}, {TAU: True}, [], [note])
    for metric in metrics:
        found = correlate(metric, judgements, store)
        cells = {TAU: Cell(found.tau, (found.low, found.high))}
        section.lines.append(Line(metric.column, SYSTEM, label(metric), found.pairs, None, cells))
    if judgements.test_set == _PAPERS_TEST_SET:
        add_paper(section, "rd_table7", judgements.pair)
    return section
