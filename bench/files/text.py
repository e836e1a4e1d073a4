"""Bytes to text, and text to lines."""

import gzip
import io
import logging
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from bench.core.errors import BenchError

log = logging.getLogger(__name__)

MAX_BYTES = 512 * 2**20
_GZIP_MAGIC = b"\x1f\x8b"
_READ_WHOLE_BYTES, _PIECE_BYTES = 32 * 2**20, 2**20
# Not str.splitlines, which also breaks at form feeds and Unicode separators inside a sentence.
_LINE_END = re.compile(r"\r\n|\r|\n")


def read_text(path: Path) -> str:
    """The text of a plain or gzipped file in UTF-8, UTF-16 with a mark, or Windows-1252."""
    return decode(read_bytes(path), str(path))


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return unpack(file, str(path))
    except OSError as error:
        raise BenchError(f"Cannot read {path}: {error.strerror}.") from error


def unpack(stream: IO[bytes] | gzip.GzipFile, name: str) -> bytes:
    """In pieces, since asking for the limit at once would reserve that much memory."""
    data = bytearray()
    try:
        while piece := stream.read(_PIECE_BYTES):
            data += piece
            if len(data) > MAX_BYTES:
                raise BenchError(f"{name} is over the limit of {MAX_BYTES // 2**20} MiB; split it.")
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise BenchError(f"{name} is a damaged gzip file: {error}.") from error
    if data.startswith(_GZIP_MAGIC) and not isinstance(stream, gzip.GzipFile):
        return unpack(gzip.GzipFile(fileobj=io.BytesIO(data)), name)
    return bytes(data)


def decode(data: bytes, name: str) -> str:
    from bs4.dammit import UnicodeDammit  # It is slow to import.

    found = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
    text, encoding = found.unicode_markup, found.original_encoding
    if text is None or "\0" in text:
        raise BenchError(f"{name} is not a text file. Save it as UTF-8 text.")
    marked = found.detector.sniffed_encoding
    if data and (encoding not in ("utf-8", marked) or found.contains_replacement_characters):
        # One bad byte in UTF-8 would turn all its other accents into Windows-1252.
        as_utf8 = data.decode("utf-8", "surrogateescape")
        bad = [match.end() for match in re.finditer("[\udc80-\udcff]+", as_utf8)]
        if bad and len(re.findall("[^\0-\x7f\udc80-\udcff]", as_utf8)) >= len(bad):
            line = len(split_lines(as_utf8[: bad[0]]))
            raise BenchError(f"{name} is UTF-8, but line {line} has bytes that are not. Mend it.")
        if encoding != "windows-1252" or marked:  # The library has gone on to guess.
            raise BenchError(f"{name} is in an unknown encoding. Save it as UTF-8 text.")
        log.warning("%s is not UTF-8; reading it as %s.", name, encoding)
    # Joining files leaves their marks inside, and Python's csv doubles the CR on Windows.
    return text.replace("\r\r\n", "\r\n").replace("\n\ufeff", "\n")


def split_lines(text: str) -> list[str]:
    """Every line, blank ones too. A final line ending starts no further line."""
    lines = _LINE_END.split(text)
    return lines if lines[-1] else lines[:-1]


def line_ending(text: str) -> str:
    """LF, unless most lines end in a lone CR. Crawled and generated text has stray ones."""
    return "\r" if text.count("\r") - text.count("\r\n") > text.count("\n") else "\n"


def text_lines(text: str, name: str) -> list[str]:
    """Those of a file of texts, in which a stray CR is a space."""
    if line_ending(text) == "\n" and (stray := re.search(r"\r(?!\n|\Z)", text)):
        line = text.count("\n", 0, stray.start()) + 1
        log.warning(
            "%s, line %d has a carriage return inside it, which is read as a space.", name, line
        )
        text = re.sub(r"\r(?!\n|\Z)", " ", text)
    return split_lines(text)


def stream_lines(path: Path) -> Iterator[str]:
    """For a corpus of any size. A large one must be UTF-8."""
    if not path.is_file():
        raise BenchError(f"No such file: {path}.")
    if path.stat().st_size <= _READ_WHOLE_BYTES:
        yield from utf8_lines(io.BytesIO(read_text(path).encode()), str(path))
        return
    with path.open("rb") as file:
        is_gzipped = file.peek(2).startswith(_GZIP_MAGIC)
        yield from utf8_lines(gzip.GzipFile(fileobj=file) if is_gzipped else file, str(path))


def utf8_lines(stream: IO[bytes] | gzip.GzipFile, name: str) -> Iterator[str]:
    try:
        ending = line_ending(stream.read(_PIECE_BYTES).decode("latin-1"))
        stream.seek(0)
        for line in io.TextIOWrapper(stream, "utf-8-sig", newline=ending):
            yield line.rstrip("\r\n")
    except (UnicodeDecodeError, OSError, EOFError, zlib.error) as error:
        raise BenchError(f"{name} is damaged, or is not UTF-8: {error}.") from error


def format_suffix(path: str | Path) -> str:
    """`csv` for both `a.CSV` and `a.csv.gz`."""
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix.lstrip(".")
