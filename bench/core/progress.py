"""A progress bar on a terminal, and an occasional plain line in a batch job's log."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress,
    TextColumn,
    TimeElapsedColumn,
    TimeRemainingColumn,
)

_SECONDS_BETWEEN_LINES = 30


def in_words(seconds: float) -> str:
    """Roughly: `40 s`, `12 min`, `2.5 h`."""
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


@contextmanager
def progress(
    label: str, total: int, done: int = 0, bar: bool = True, transient: bool = False
) -> Iterator[Callable[[], None]]:
    """Yield a function to call after each unit of work. All output goes to standard error."""
    console = Console(stderr=True)
    bar = bar and console.is_terminal
    display = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        TimeRemainingColumn(),
        TextColumn("left"),
        console=console,
        disable=not bar or done >= total,
        transient=transient,
        redirect_stdout=False,
        refresh_per_second=2,
        speed_estimate_period=3600,
    )
    task = display.add_task(label, total=total, completed=done)
    started = last_line = time.monotonic()
    new = 0

    def advance() -> None:
        nonlocal new, last_line
        new += 1
        display.advance(task)
        now = time.monotonic()
        if not bar and now - last_line >= _SECONDS_BETWEEN_LINES:
            left = timedelta(seconds=round((now - started) / new * (total - done - new)))
            console.out(f"{label}: {done + new}/{total}, {left} left", highlight=False)
            last_line = now

    with display:
        yield advance
