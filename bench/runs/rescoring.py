"""Old scores, made anew from a folder's stored outputs. It needs no system and no task."""

import logging
from pathlib import Path
from typing import Any

from bench.core.errors import BenchError
from bench.core.storage import locked
from bench.data import Example
from bench.metrics import LLMJudge, Metric
from bench.metrics.base import RAW_SETTING
from bench.metrics.names import metric_of
from bench.report.old import has_old_scores, old_columns
from bench.report.rows import StoredRow, rebuild_metric
from bench.run_folder import DAMAGE, RunFolder
from bench.runs.scoring import measure_stored, stored_score, summarise

log = logging.getLogger(__name__)


def rescore(root: Path, device: str = "auto") -> None:
    """Each row keeps its outputs. What cannot be scored stays old, with a warning that says why."""
    for folder in (RunFolder(path.parent) for path in sorted(root.glob("*/*/scores"))):
        try:
            if has_old_scores(folder):
                with locked(folder.path):
                    _rescore_folder(folder, device)
        except (BenchError, *DAMAGE) as error:
            log.warning("Not scored again: %s (%r)", folder.path, error)


def _rescore_folder(folder: RunFolder, device: str) -> None:
    identity = folder.read_manifest()["identity"]
    for selection, summary in folder.read_scores():
        row = StoredRow(folder, identity, selection, summary)
        for column in old_columns(summary):
            try:
                metric = _todays_metric(column, summary["metrics"][column])
                _rescore_column(
                    row, column, metric.under(identity["lang"], RAW_SETTING not in column, device)
                )
            except BenchError as error:
                log.warning("%s of %s stays old: %s", column, row.address, error)
            else:
                log.info("%s of %s (n=%d) is scored again.", column, row.address, row.n)


def _todays_metric(column: str, score: dict[str, Any]) -> Metric:
    metric = rebuild_metric(column, score)
    if isinstance(metric, LLMJudge):  # A folder may be someone else's, and name any address.
        raise BenchError("It asks a server, so run its own command again.")
    if metric.needs_references and "|against:source" in score["variant"]:
        metric = metric.against_source()
    metric.name = metric_of(column)
    return metric


def _rescore_column(row: StoredRow, column: str, metric: Metric) -> None:
    folder, records = row.folder, row.folder.read_records()
    outputs = row.outputs(records)
    scored = (records[index] for index in range(row.n))
    examples = [Example(each.id, each.source, tuple(each.references)) for each in scored]
    statistics = measure_stored(metric, outputs, examples, records, folder)
    score = stored_score(metric, summarise(metric, statistics))
    per_example = {
        "metrics": {column: statistics.tolist()},
        "signatures": {column: metric.signature},
        "old": {},
    }
    stored = folder.read_rows("statistics", row.n)[row.selection]
    # Scores last, so that every stored score has its statistics.
    folder.merge("statistics", row.n, {row.selection: stored | per_example})
    folder.merge("scores", row.n, {row.selection: row.summary | {"metrics": {column: score}}})
