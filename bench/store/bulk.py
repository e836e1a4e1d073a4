"""Reading many stored rows at once, and large ones."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from bench.core.stored import adapter, parse

T = TypeVar("T")


@contextmanager
def collector_paused() -> Iterator[None]:
    """Statistics are millions of small lists, which Python would search for cycles many times."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def parse_large(content: bytes, kind: type[T], path: Path) -> T:
    """Pydantic's parser is the faster. `parse` also takes a lone surrogate, and names any fault."""
    try:
        value: T = adapter(kind).validate_json(content)  # type: ignore[arg-type]
    except ValidationError:
        return parse(content, kind, path)
    return value
