"""WordNet 3.0, from NLTK's download or from Debian's package."""

import io
import os
import warnings
from functools import cache
from pathlib import Path
from typing import Any

import nltk
from nltk.corpus.reader.wordnet import WordNetCorpusReader

from bench.core.errors import BenchError

_SYSTEM_FOLDER = "/usr/share/wordnet"
_LEXICOGRAPHER_FILES = 45


class _Reader(WordNetCorpusReader):  # type: ignore[misc]
    """Only synonyms are looked up, so it does without the files that Debian leaves out."""

    def open(self, file: str) -> Any:
        if file == "lexnames":
            return io.StringIO("".join(f"{i} unnamed 0\n" for i in range(_LEXICOGRAPHER_FILES)))
        return super().open(file)

    def map_wn(self, version: str = "wordnet") -> None:
        """NLTK would load a second WordNet here, to align other languages with this one."""


@cache
def load_wordnet() -> WordNetCorpusReader:
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # No other languages.
        reader = _Reader(_find(), None)
    if reader.get_version() != "3.0":
        raise BenchError(f"meteor_nltk needs WordNet 3.0; {reader.root} is {reader.get_version()}.")
    return reader


def _find() -> Any:
    for name in ("corpora/wordnet", "corpora/wordnet.zip/wordnet/"):
        try:
            return nltk.data.find(name)
        except LookupError:
            continue
    folder = Path(os.environ.get("WNSEARCHDIR", _SYSTEM_FOLDER))
    if not (folder / "data.noun").is_file():
        raise BenchError(
            "meteor_nltk needs WordNet. Run `python -m nltk.downloader wordnet`, or install "
            "Debian's wordnet-base, or set WNSEARCHDIR to WordNet 3.0's dict folder."
        )
    nltk.data.path.append(str(folder))  # NLTK reads only from the folders on this list.
    return str(folder)
