"""Asking what is on disk without fetching what is not."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_FORBIDDEN = ContextVar("downloads are forbidden", default=False)


class NotFetched(BaseException):
    """Its argument names the model or file. No handler of errors may take it for a failure."""


@contextmanager
def no_downloads(forbidden: bool = True) -> Iterator[None]:
    """Within it, whatever would download raises `NotFetched`."""
    token = _FORBIDDEN.set(forbidden)
    try:
        yield
    finally:
        _FORBIDDEN.reset(token)


def about_to_download(name: str) -> None:
    if _FORBIDDEN.get():
        raise NotFetched(name)
