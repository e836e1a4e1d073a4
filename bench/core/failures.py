"""Outputs that are none: blanks, bare marks, and what programs write in place of a text."""

import re
from collections.abc import Sequence

from bench.core.text import fold

_WORDS = (
    r"n/?a|n\.a|nan|none|null|nil|undefined|empty|blank|missing|unknown|invalid|err(?:or)?|fail"
    r"|failure|(?:generation |request )?failed|skipped|timeout|timed out|todo|tbd|placeholder"
    r"|(?:no|empty|invalid) (?:output|answer|response|result|text|paraphrase)|not available"
    r"|object object"
)
_TAG = r"<[\w|/▁-]+>|\[[\w/-]+\]|\([\w/-]+\)|#[a-z/0]+[!?]"  # <pad>, [UNK], (empty), #REF!
_PLACEHOLDER = re.compile(rf"{_TAG}|(?<![^\W_])(?:{_WORDS})(?![^\W_])")
_ERROR_MESSAGE = re.compile(r"\W*\w*(?:error|exception)(?: code)?[:\]].*|traceback \(most[\s\S]*")
_MOST_WORDS_OF_A_REPLY = 3


def is_failure(output: str, source: str) -> bool:
    """Whether `output` is blank, or is a placeholder although its source is a real text."""
    if not (output := _as_compared(output)):
        return True
    if _ERROR_MESSAGE.fullmatch(output):
        return not re.search("error|exception", _as_compared(source))
    if not _is_placeholder(output) or _is_placeholder(source := _as_compared(source)):
        return False
    # "None." may well be how "Not one." is said anew.
    is_sentence = re.fullmatch(r"[a-z ]+[.!?]", output)
    is_reply = len(source.split()) <= _MOST_WORDS_OF_A_REPLY and not source.endswith("?")
    return not (is_sentence and is_reply)


def has_failed(output: str, source: str, references: Sequence[str]) -> bool:
    """What looks like a placeholder may be the right text, as "Unknown" is for "Unbekannt"."""
    return not (output.strip() and output in references) and is_failure(output, source)


def _as_compared(text: str) -> str:
    return fold(text).strip().casefold()


def _is_placeholder(text: str) -> bool:
    if text[:1].isalnum() and not _PLACEHOLDER.match(text):  # Most texts need no longer search.
        return False
    return not any(map(str.isalnum, _PLACEHOLDER.sub("", text)))
