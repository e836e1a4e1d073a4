"""Reading many folders in several processes."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import TypeVar

from bench.core.errors import BenchError

T = TypeVar("T")
Folder = TypeVar("Folder")

_LEAST_SHARE = 100  # Folders. For fewer, another process does not pay.
_MOST_PROCESSES = 8


def in_shares(read: Callable[[Sequence[Folder]], T], folders: Sequence[Folder]) -> list[T]:
    """What `read` makes of each share of them. The shares are read side by side."""
    count = max(1, min(_usable_cores(), len(folders) // _LEAST_SHARE, _MOST_PROCESSES))
    ours, *others = (partial(read, folders[first::count]) for first in range(count))
    with ExitStack() as stack:
        results = [stack.enter_context(_forked(work)) for work in others]
        return [ours(), *(result() for result in results)]


def _usable_cores() -> int:
    """Only a fork starts quickly enough, and it is safe only on Linux and with no other thread."""
    can_fork = threading.active_count() == 1 and not multiprocessing.current_process().daemon
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" and can_fork else 1


@contextmanager
def _forked(work: Callable[[], T]) -> Iterator[Callable[[], T]]:
    """Yields what awaits the result. A pool's worker would outlive a kill, and keep our locks."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)

    def send() -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent reports it, and ends this one.
        receiver.close()
        sender.send(work())

    def receive() -> T:
        try:
            result: T = receiver.recv()
        except (EOFError, OSError):  # The latter, if it died while sending.
            raise BenchError("A process that read the runs failed, or ran out of memory.") from None
        return result

    with sender:
        (process := context.Process(target=send)).start()
    try:
        yield receive
    finally:
        process.kill()
        process.join()
        receiver.close()
