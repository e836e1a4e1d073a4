"""The verbs that set two stored rows side by side: `compare` and `diversity`."""

import math
from pathlib import Path

from omegaconf import DictConfig

from bench.cli.building import as_list, import_metric
from bench.cli.display import show_table
from bench.core.errors import BenchError
from bench.core.storage import write_text
from bench.files.table import as_csv, as_text_cell
from bench.metrics.bootstrap import Difference
from bench.metrics.names import metric_of
from bench.report import RowPair, compare, diversity

_HEADER = ["n", "metric", "a", "b", "difference", "low", "high", "p"]


def compare_rows(config: DictConfig) -> None:
    pair = _pair(config)
    differences = compare(pair, _metrics(config)).items()
    _report(config, pair, _HEADER, [_cells(pair.n, *each) for each in differences])


def compare_diversity(config: DictConfig) -> None:
    pair, rows = _pair(config), []
    thresholds = as_list(config.thresholds)
    for subset in diversity(pair, _metrics(config), thresholds, str(config.meaning)):
        lines = [_cells(subset.n, *each) for each in subset.differences.items()]
        nothing = ["0", *[""] * (len(_HEADER) - 1)]
        rows += [[str(subset.threshold), *cells] for cells in lines or [nothing]]
    _report(config, pair, ["threshold", *_HEADER], rows)


def _pair(config: DictConfig) -> RowPair:
    if config.a is None or config.b is None:
        raise BenchError("Name two rows of the leaderboard, such as a=rd@45 b=copy.")
    task = None if config.task_name is None else str(config.task_name)
    filters = {"task": task, "split": config.split, "seed": config.seed}
    return RowPair(str(config.runs_dir), str(config.a), str(config.b), n=config.limit, **filters)


def _metrics(config: DictConfig) -> list[str] | None:
    if config.metrics is None:
        return None
    columns = list(map(str, as_list(config.metrics)))
    for column in columns:
        import_metric(metric_of(column))
    return columns


def _cells(n: int, column: str, d: Difference) -> list[str]:
    numbers = (d.a, d.b, d.a - d.b, d.low, d.high, d.p)
    cells = ("" if math.isnan(number) else f"{number:.3f}" for number in numbers)
    return [str(n), as_text_cell(column), *cells]


def _report(config: DictConfig, pair: RowPair, header: list[str], rows: list[list[str]]) -> None:
    title = f"a = {pair.a.address}, b = {pair.b.address}, on the {pair.n} examples that they share"
    caption = "low, high: the 95% interval of a - b. p: two-sided. Blank under 10 examples."
    show_table(title, header, rows, caption)
    if config.output is not None:
        names = [as_text_cell(row.address) for row in (pair.a, pair.b)]
        lines = [["row_a", "row_b", *header], *(names + row for row in rows)]
        write_text(Path(str(config.output)).expanduser(), as_csv(lines))
