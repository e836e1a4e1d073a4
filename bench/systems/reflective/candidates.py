"""Cutting fixed-length samples into candidates (§B.2), and dropping the malformed ones."""

import re
from collections.abc import Iterator

from bench.models.lm.vocabulary import Vocabulary

_WORD_CHARACTER = r"\w\u0300-\u036f"  # Python's \w leaves out combining accents.
_PIECE = re.compile(rf"""[?.!"“”#()]+|[{_WORD_CHARACTER},'\u2019 ]{{2,}}""")
_GOOD_END = re.compile(rf"[{_WORD_CHARACTER},]")
_BAD_START = "?.!,)"
_DOUBLE_QUOTE = re.compile('["“”]')
_BROKEN_CHARACTER = "\ufffd"  # What part of a character's bytes decodes to.


def prefixes(sample: list[int], vocabulary: Vocabulary) -> Iterator[list[int]]:
    """For every m, the shortest run of a forward sample's first tokens that holds m pieces."""
    texts = [vocabulary.decode(sample[:end]) for end in range(len(sample) + 1)]
    for piece in _PIECE.finditer(texts[-1]):
        wanted = texts[-1][: piece.end()]
        yield next(sample[:end] for end, text in enumerate(texts) if text.startswith(wanted))


def suffixes(sample: list[int], vocabulary: Vocabulary) -> Iterator[list[int]]:
    """The mirror of `prefixes`, for a backward sample given left to right."""
    texts = {start: vocabulary.decode(sample[start:]) for start in reversed(range(len(sample)))}
    for piece in reversed(list(_PIECE.finditer(texts[0]))):
        wanted = texts[0][piece.start() :]
        yield next(sample[start:] for start, text in texts.items() if text.endswith(wanted))


def is_well_formed(candidate: str, original: str) -> bool:
    """Whether `candidate` can stand between L and R, where the source has `original`.

    Whatever the original does is allowed, so that `C++` or `(in French)` may end a candidate.
    """
    candidate = candidate.lstrip()
    if not candidate or (_BROKEN_CHARACTER in candidate and _BROKEN_CHARACTER not in original):
        return False
    quotes, original_quotes = (len(_DOUBLE_QUOTE.findall(text)) for text in (candidate, original))
    return (
        bool(_GOOD_END.match(candidate[-1]) or candidate[-1] == original[-1])
        and (candidate[0] not in _BAD_START or candidate[0] == original[0])
        and (quotes % 2 == original_quotes % 2 if original_quotes else quotes == 0)
        and _open_brackets(candidate) == _open_brackets(original)
    )


def starts_mid_sentence(candidate: str, original: str) -> bool:
    return candidate.lstrip()[0].islower() and original[0].isupper()


def _open_brackets(text: str) -> list[int]:
    return [text.count(opening) - text.count(closing) for opening, closing in ("()", "[]", "{}")]
