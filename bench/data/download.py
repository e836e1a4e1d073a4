"""Downloads that are checked, atomic and retried."""

import logging
from collections.abc import Callable
from pathlib import Path

from bench.errors import BenchError

log = logging.getLogger(__name__)

_RETRIES = 2
_TIMEOUT_SECONDS = 30


def download(url: str, path: Path, check: Callable[[Path], object]) -> None:
    """Put `url` at `path`, only once all of it has come and `check` has raised no `BenchError`."""
    import pooch

    def fetch_and_check(url: str, temporary: str, store: object) -> None:
        pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS, chunk_size=2**16)(url, temporary, store)
        try:
            check(Path(temporary))
        except BenchError as error:
            # Pooch retries on a ValueError.
            raise ValueError(str(error).replace(temporary, "the download")) from error

    log.info("Downloading %s", url)
    pooch.get_logger().setLevel(logging.WARNING)
    store = pooch.Pooch(path.parent, "", {path.name: None}, {path.name: url}, _RETRIES)
    try:
        store.fetch(path.name, downloader=fetch_and_check)
    except (OSError, ValueError) as error:
        raise BenchError(f"{url}: {_root_cause(error)}") from error


def _root_cause(error: BaseException) -> BaseException:
    """A connection error arrives wrapped three times over; the innermost says it plainly."""
    inner = error.__cause__ or error.__context__
    return error if inner is None or isinstance(inner, BenchError) else _root_cause(inner)
