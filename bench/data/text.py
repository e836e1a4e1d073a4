"""Bytes to text, and text to lines and JSON records, for every file that users give us."""

import gzip
import io
import json
import logging
import re
import unicodedata
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import regex
from bs4.dammit import UnicodeDammit

from bench.errors import BenchError

log = logging.getLogger(__name__)

FORMATS = ("auto", "text", "jsonl", "csv", "tsv")
MAX_BYTES = 512 * 2**20
GZIP_MAGIC = b"\x1f\x8b"
# Not str.splitlines, which also breaks at form feeds and Unicode separators inside a sentence.
_LINE_END = re.compile(r"\r\n|\r|\n")
_NOT_WORDING = regex.compile(r"[\p{P}\p{Z}\p{C}`]+")  # Treebank tokenisers quote with ``.


def read_text(path: Path) -> str:
    """The text of a plain or gzipped file in UTF-8, UTF-16 with a mark, or Windows-1252."""
    return decode(read_bytes(path), str(path))


def read_stream(stream: IO[bytes], name: str) -> str:
    return decode(_unpack(stream, name), name)


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return _unpack(file, str(path))
    except OSError as error:
        raise BenchError(f"Cannot read {path}: {error.strerror}.") from error


def decode(data: bytes, name: str) -> str:
    if not data:
        return ""
    decoded = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
    text = decoded.unicode_markup
    if text is None or "\0" in text:
        raise BenchError(f"{name} is not a text file. Save it as UTF-8 text.")
    encoding, marked = decoded.original_encoding, decoded.detector.sniffed_encoding
    if encoding not in ("utf-8", marked) or decoded.contains_replacement_characters:
        _refuse_damaged_utf8(data, name)
        if encoding != "windows-1252" or marked:  # The library would go on to guess.
            raise BenchError(f"{name} is in an unknown encoding. Save it as UTF-8 text.")
        log.warning("%s is not UTF-8; reading it as %s.", name, encoding)
    # Joining files leaves their marks inside, and Python's csv doubles the CR on Windows.
    return text.replace("\r\r\n", "\r\n").replace("\n\ufeff", "\n")


def _unpack(stream: IO[bytes], name: str) -> bytes:
    data = stream.read(MAX_BYTES + 1)
    if data.startswith(GZIP_MAGIC) and len(data) <= MAX_BYTES:
        try:
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_BYTES + 1)
        except (OSError, EOFError, zlib.error) as error:
            raise BenchError(f"{name} is a damaged gzip file: {error}.") from error
    if len(data) > MAX_BYTES:
        raise BenchError(f"{name} is over the limit of {MAX_BYTES // 2**20} MiB; split it.")
    return data


def _refuse_damaged_utf8(data: bytes, name: str) -> None:
    """One bad byte in UTF-8 would otherwise turn all its other accents into Windows-1252."""
    text = data.decode("utf-8", "surrogateescape")
    bad = [match.start() for match in re.finditer("[\udc80-\udcff]+", text)]
    if bad and len(re.findall("[^\0-\x7f\udc80-\udcff]", text)) >= len(bad):
        line = len(split_lines(text[: bad[0] + 1]))
        raise BenchError(f"{name} is UTF-8, but line {line} has bytes that are not. Mend it.")


def split_lines(text: str) -> list[str]:
    """Every line, blank ones too. A final line ending starts no further line."""
    lines = _LINE_END.split(text)
    return lines if lines[-1] else lines[:-1]


def json_values(text: str, name: str) -> Iterator[tuple[int, Any]]:
    """The values of a JSON-lines text, with their line numbers."""
    for number, line in enumerate(split_lines(text), start=1):
        if not line.strip():
            continue
        try:
            value = json.loads(line)
        except (ValueError, RecursionError) as error:
            reason = getattr(error, "msg", error)
            raise BenchError(f"{name}, line {number}: not valid JSON ({reason}).") from error
        yield number, value


def json_records(text: str, name: str) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, record in json_values(text, name):
        if not isinstance(record, dict):
            raise BenchError(f"{name}, line {number}: expected one JSON object a line.")
        yield number, record


def format_suffix(path: Path) -> str:
    """`csv` for both `a.CSV` and `a.csv.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix.lstrip(".")


def tidy(text: str) -> str:
    """Composed accents and single plain spaces, so that texts which look alike are equal."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def wording(text: str) -> str:
    """What is left without case, spacing and punctuation."""
    return str(_NOT_WORDING.sub("", unicodedata.normalize("NFC", text).casefold()))
