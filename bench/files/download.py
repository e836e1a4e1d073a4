"""Finding a data file, or downloading it: checked, atomic and retried."""

import logging
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from bench.core.errors import BenchError
from bench.core.offline import about_to_download
from bench.core.storage import locked

log = logging.getLogger(__name__)

_RETRIES = 2
_TIMEOUT_SECONDS = 30


def find(folder: Path, patterns: Iterable[str]) -> Path | None:
    """The first file under `folder`, plain or gzipped, that fits one of the patterns."""
    paths = (sorted(folder.rglob(pattern + end)) for pattern in patterns for end in ("", ".gz"))
    return next((path for found in paths for path in found if path.is_file()), None)


def fetch(mirrors: Mapping[str, Path], check: Callable[[Path], object], instead: str) -> Path:
    """The first path that is there, or whose address gives a file that passes `check`.

    `instead` says what the user can put in its place.
    """
    first, problems = next(iter(mirrors.values())), ""
    if found := next(filter(Path.is_file, mirrors.values()), None):
        return found
    about_to_download(f"{first.parent.name}/{first.name}")
    for url, path in mirrors.items():
        try:
            with locked(path.parent):
                if not path.is_file():  # Another job may have fetched it while we waited.
                    _download(url, path, check)
            return path
        except (OSError, ValueError) as error:
            problems += f"\n  {url}: {_root_cause(error)}"
    raise BenchError(
        f"{first.name} could not be downloaded.{problems}\n"
        f"Put {instead} in {first.parent}, or set data_dir. task=sample needs no download."
    )


def _download(url: str, path: Path, check: Callable[[Path], object]) -> None:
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
    store.fetch(path.name, downloader=fetch_and_check)


def _root_cause(error: BaseException) -> BaseException:
    """A connection error arrives wrapped three times over; the innermost says it plainly."""
    inner = error.__cause__ or error.__context__
    return error if inner is None or isinstance(inner, BenchError) else _root_cause(inner)
