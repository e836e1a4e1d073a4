"""Reading corpora of any size line by line."""

import gzip
import io
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from bench.data.base import pairs_hash
from bench.data.download import fetch, find
from bench.data.text import GZIP_MAGIC, read_text
from bench.errors import BenchError

_READ_WHOLE_BYTES, _OPENING_BYTES = 32 * 2**20, 2**20


def stream_lines(path: Path) -> Iterator[str]:
    """A small file may be in any encoding that we read. A large one must be UTF-8.

    A lone CR ends lines only in a file without LF: crawled text has stray ones, on one side only.
    """
    if not path.is_file():
        raise BenchError(f"No such file: {path}.")
    if path.stat().st_size <= _READ_WHOLE_BYTES:
        text = read_text(path)
        lines = text.split("\n" if "\n" in text else "\r")
        yield from (line.rstrip("\r") for line in (lines if lines[-1] else lines[:-1]))
        return
    with path.open("rb") as file:
        is_gzipped = file.peek(2).startswith(GZIP_MAGIC)
        yield from utf8_lines(gzip.GzipFile(fileobj=file) if is_gzipped else file, str(path))


def utf8_lines(stream: IO[bytes] | gzip.GzipFile, name: str) -> Iterator[str]:
    try:
        opening = stream.read(_OPENING_BYTES)
        stream.seek(0)
        ending = "\r" if b"\r" in opening and b"\n" not in opening else "\n"
        for line in io.TextIOWrapper(stream, "utf-8-sig", newline=ending):
            yield line.rstrip("\r\n")
    except (UnicodeDecodeError, OSError, EOFError, zlib.error) as error:
        raise BenchError(f"{name} is damaged, or is not UTF-8: {error}.") from error


def published_lines(folder: Path, name: str, url: str, sha256: str) -> list[str]:
    """The lines of the file `name`, from under `folder` or else from the folder `url`."""

    def checked(path: Path) -> list[str]:
        lines = list(filter(None, map(str.strip, stream_lines(path))))
        if pairs_hash([line] for line in lines) != sha256:
            raise BenchError(f"{path} is not the published {name}: it is cut short or edited.")
        return lines

    path = find(folder, [name]) or fetch(f"{url}/{name}", folder / name, checked, "that file")
    return checked(path)
