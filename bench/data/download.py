"""Finding a data file, or downloading it: checked, atomic and retried."""

import logging
from collections.abc import Callable, Iterable
from pathlib import Path

from bench.errors import BenchError
from bench.offline import about_to_download
from bench.storage import locked

log = logging.getLogger(__name__)

_RETRIES = 2
_TIMEOUT_SECONDS = 30


def find(folder: Path, patterns: Iterable[str]) -> Path | None:
    """The first file under `folder`, plain or gzipped, that fits one of the patterns."""
    paths = (sorted(folder.rglob(pattern + end)) for pattern in patterns for end in ("", ".gz"))
    return next((path for found in paths for path in found if path.is_file()), None)


def fetch(url: str, path: Path, check: Callable[[Path], object], instead: str) -> Path:
    """`path`, downloaded unless it is there. `instead` says what the user can put there."""
    if path.is_file():
        return path
    about_to_download(f"{path.parent.name}/{path.name}")
    try:
        with locked(path.parent):
            if not path.is_file():  # Another job may have fetched it while we waited.
                download(url, path, check)
    except (BenchError, OSError) as error:
        raise BenchError(
            f"{path.name} could not be downloaded: {error}\n"
            f"Put {instead} in {path.parent}, or set data_dir."
        ) from error
    return path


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
