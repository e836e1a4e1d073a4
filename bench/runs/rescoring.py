"""Old scores, made anew from a folder's stored outputs. It needs no system and no task."""

import logging
from pathlib import Path

from bench.core.errors import BenchError
from bench.core.storage import locked
from bench.core.stored import passing_over
from bench.metrics import LLMJudge
from bench.report.aggregating import as_measured
from bench.report.rows import StoredRow, rows_in
from bench.runs.scoring import measure_stored, store_columns, summarise
from bench.store.folder import scored_folders

log = logging.getLogger(__name__)


def rescore(root: Path, device: str = "auto") -> None:
    """Each row keeps its outputs. What cannot be scored stays old, with a warning that says why."""
    for folder in scored_folders(root):
        with passing_over(f"Not scored again: {folder.path}"):
            if folder.has_old_scores():
                with locked(folder.path):
                    for row in rows_in(folder):
                        _rescore_row(row, device)


def _rescore_row(row: StoredRow, device: str) -> None:
    for column in row.summary.old_columns:
        with passing_over(f"{column} of {row.address} stays old"):
            _rescore_column(row, column, device)
            log.info("%s of %s (n=%d) is scored again.", column, row.address, row.n)


def _rescore_column(row: StoredRow, column: str, device: str) -> None:
    metric = as_measured(column, row.score(column), row.identity.lang, device)
    if isinstance(metric, LLMJudge):  # A folder may be someone else's, and name any address.
        raise BenchError("It asks a server, so run its own command again.")
    records = row.records()
    examples = [records[index].example for index in range(row.n)]
    measured = measure_stored(metric, row.outputs(records), examples, records, row.folder)
    columns = {column: (metric, measured, summarise(metric, measured))}
    store_columns(row.folder, row.selection, row.summary, row.choices, columns)
