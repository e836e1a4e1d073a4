"""Work that mostly waits, done side by side."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from queue import SimpleQueue
from threading import Thread
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def as_they_end(
    work: Callable[[Item], Result], items: Iterable[Item], at_once: int
) -> Iterator[tuple[Item, Result]]:
    """Each item with its result. No item starts before the caller has taken an earlier result.

    After an error nothing more starts, but what is under way is yielded first: it is paid for.
    The threads are daemons, unlike an executor's, so that Ctrl-C does not wait for a server.
    """
    if at_once == 1:
        yield from ((item, work(item)) for item in items)
        return
    ended: SimpleQueue[tuple[Item, Any, BaseException | None]] = SimpleQueue()

    def do(item: Item) -> None:
        try:
            ended.put((item, work(item), None))
        except BaseException as error:
            ended.put((item, None, error))

    waiting, running, errors = iter(items), 0, list[BaseException]()
    while True:
        for item in islice(waiting, 0 if errors else at_once - running):
            Thread(target=do, args=[item], daemon=True).start()
            running += 1
        if not running:
            break
        item, result, error = ended.get()
        running -= 1
        if error:
            errors.append(error)
        else:
            yield item, result
    if errors:
        raise errors[0]
