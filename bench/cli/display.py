"""What a user sees on the terminal. Texts are printed as they are, never read as markup."""

import io
import logging
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from bench.core.offline import no_downloads
from bench.core.progress import in_words
from bench.report.notes import counts
from bench.report.ranking import Standing
from bench.report.ranking_file import ranking_path
from bench.runs import RunResult
from bench.runs.steps import Step

_EXAMPLES_SHOWN = 3


class _MessageHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "warning: " if record.levelno >= logging.WARNING else ""
        # Looked up each time: a progress bar swaps sys.stderr to print above itself.
        print(prefix + record.getMessage(), file=sys.stderr)


def show_logs() -> None:
    logger = logging.getLogger("bench")
    logger.handlers, logger.propagate = [_MessageHandler()], False
    logger.setLevel(logging.INFO)


def show_run(task: str, result: RunResult) -> None:
    console = _console()
    n, failed = len(result.examples), result.rows[0].failed
    console.print(f"\n{task}, {result.split} split, n={n}, failed={failed}", style="bold")
    console.print(_scores(result))
    for row in result.rows:
        if not row.reached:
            console.print(f"{row.system} did not reach that novelty at any tau.", style="yellow")
        for note in counts(
            row.empty, row.remarks, {c: score.remarks for c, score in row.scores.items()}
        ):
            console.print(_text(f"{row.system}: {note}"), style="yellow")
    for warning in result.rows[0].warnings:
        console.print(_text(f"warning: {warning.partition('. ')[0]}."), style="yellow")
    if result.rows[0].warnings:
        console.print("A row with a warning is not ranked until that is dismissed.", style="yellow")
    if failed:
        console.print("Failed examples are scored as empty outputs.", style="yellow")
    for index, example in enumerate(result.examples[:_EXAMPLES_SHOWN]):
        grid = Table.grid(padding=(0, 2))
        grid.add_row("source", _text(example.source), style="bold")
        for row in result.rows:
            grid.add_row(_text(row.system), _text(row.outputs[index]))
        console.print(grid, "")
    ranking = ranking_path(result.leaderboard.parent, task)
    for line in _verdicts(result.standings):
        console.print(_text(line), soft_wrap=True)
    places = {"Run folder": result.folder, "Leaderboard": result.leaderboard, "Ranking": ranking}
    for name, path in places.items():
        console.print(f"{name + ':':<13}{path}", soft_wrap=True)


def show_published(standings: Sequence[Standing]) -> None:
    """At once, since generating may take hours."""
    if not standings:
        return
    console, first = _console(), standings[0]
    made = first.row.stored.identity
    console.print(_text(f"\nPublished: {made.system} on {made.task}"), style="bold")
    table = Table(box=box.SIMPLE_HEAD)
    table.add_column(overflow="fold")
    for each in standings:
        table.add_column(_text(each.row.stored.system), justify="right", overflow="fold")
    table.add_row("n", *(str(each.cut.n) for each in standings))
    for column in first.shown:
        values = (each.cut.value(column) for each in standings)
        table.add_row(_text(column), *(value and f"{float(value):.1f}" for value in values))
    console.print(table)
    show_text("\n".join(_verdicts(standings)))


def _verdicts(standings: Sequence[Standing]) -> Iterator[str]:
    for each in standings:
        name = each.row.stored.system
        if each.rank and (each.is_main or each.rivals > 1):
            first = "example" if each.cut.n == 1 else f"{each.cut.n} examples"
            yield f"On the first {first}, {name} {each.verdict}."
        elif each.is_main and each.row.is_own and each.column and not each.cut.value(each.column):
            yield f"{name} has no rank, as it was not scored on {each.column}."


def show_forecasts(steps: Sequence[Step]) -> None:
    with no_downloads():
        forecasts = [step.forecast() for step in steps]
    lines = [f"{'state':<12} {'done':>13} {'time left':>10}  job"]
    for step, ahead in zip(steps, forecasts, strict=True):
        done = "" if ahead.reason else f"{ahead.done}/{ahead.wanted or '?'}"
        time = "?" if ahead.seconds is None else in_words(ahead.seconds) if ahead.seconds else ""
        job = f"{step.label}: {ahead.reason}" if ahead.reason else step.label
        lines.append(f"{ahead.state:<12} {done:>13} {time:>10}  {job}")
    to_fetch = dict.fromkeys(name for ahead in forecasts for name in ahead.to_fetch)
    lines += ["", f"Still to fetch: {', '.join(to_fetch) or 'nothing'}."]
    known = [ahead.seconds for ahead in forecasts if ahead.seconds is not None]
    if sum(known):
        lines.append(
            f"About {in_words(sum(known))} of generating and training, one job at a time, going "
            "by stored timings. Those of published rows are from the suite's own machine."
        )
    if unknown := len(steps) - len(known):
        lines.append(f"Jobs with no stored timing to go by: {unknown}.")
    show_text("\n".join([*lines, "Scoring comes on top. Nothing was run or written."]))


def show_tables(paths: Mapping[str, Path]) -> None:
    """`paths` are by format."""
    show_text("\n".join(["", paths["md"].read_text(encoding="utf-8"), *map(str, paths.values())]))


def show_table(title: str, header: list[str], rows: list[list[str]], caption: str) -> None:
    console, table = _console(), Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for name in header:
        is_number = name not in ("metric", "system", "agreement")
        table.add_column(
            name, justify="right" if is_number else "left", no_wrap=is_number, overflow="fold"
        )
    for row in rows:
        table.add_row(*map(_text, row))
    console.print(_text(title), style="bold", soft_wrap=True)
    console.print(table, caption)


def show_text(text: str) -> None:
    for line in text.splitlines():
        _console().print(_text(line), soft_wrap=True)


def _console() -> Console:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A batch job's locale may be ASCII.
    return Console(markup=False, highlight=False, emoji=False)


def _scores(result: RunResult) -> Table:
    """A line for each metric, so that the table fits however many there are."""
    table = Table(box=box.SIMPLE_HEAD, caption="score [95% interval]", caption_justify="left")
    table.add_column(overflow="fold")
    for row in result.rows:
        table.add_column(_text(row.system), justify="right", overflow="fold")
    for column in result.rows[0].scores:
        scores = (row.scores[column] for row in result.rows)
        table.add_row(
            _text(column), *(f"{s.value:.3f} [{s.low:.1f}, {s.high:.1f}]" for s in scores)
        )
    if any(row.tau is not None for row in result.rows):
        table.add_row("tau", *("" if row.tau is None else f"{row.tau:.2f}" for row in result.rows))
    return table


def _text(text: str) -> Text:
    """Without control characters, which a terminal would obey."""
    return Text("".join(c if c.isprintable() else " " for c in text))
