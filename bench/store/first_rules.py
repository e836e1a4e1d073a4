"""Rows that were scored under the first rules, as today's code reads them.

Raw text was the default then, nothing was folded, and a failed output was scored as any text. Such
a score counts as today's if today's rules read every one of its examples alike.
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

from bench.core.failures import is_failure
from bench.core.text import fold, wording
from bench.english.formatting import normalize
from bench.metrics.base import FOLDED, RAW_SELECTION, RAW_SETTING, RULES, RULES_MARK
from bench.store.records import Record
from bench.store.scores import Row, RowStatistics, RowSummary

AnyRow = TypeVar("AnyRow", bound=Row)

#: How the key of a selection by normalised novelty ended.
NORMALIZED_SELECTION = "+normalize"
_NORMALIZED_SETTING = "normalize=True"
# These list the metrics of that time, so they never grow. By name, since a plan has no more.
_WORD_LEVEL = re.compile(
    r"(sari(_easse)?|i?bleu|bleu2|novelty|chrf|ter|terp(_meteor)?|rouge[12L]|meteor(_nltk)?|iou|wer"
    r"|bert_ibleu|valid|self_bleu)(_source)?"
)
_NOW_FOLDED = ("BERTScore", "RescaledBERTScore", "ParaScore", "BLEURT", "ReflectiveScore", "PTED")
_WITH_WORDS_AND_A_MODEL = ("BERTiBLEU", "Valid")
_WITHOUT_REFERENCES = ("Novelty", "IoU", "WER", "CopyRate", "PTED", "SelfBLEU")
# These gave an empty output the statistics that they give it today; the second lot on raw text.
_AS_BEFORE_IF_EMPTY = (
    "BERTScore",
    "RescaledBERTScore",
    "MeteorNLTK",
    "Rouge1",
    "Rouge2",
    "RougeL",
    *_WITH_WORDS_AND_A_MODEL,
)
_POOLED = ("BLEU", "BLEU2", "ChrF", "TER", "Meteor", "TERp", "TERpMeteor")

_folded = lru_cache(maxsize=2**14)(fold)  # Every row of a split has the same sources.


class Scored(NamedTuple):
    """The texts of one example."""

    source: str
    references: Sequence[str]
    output: str
    candidates: Sequence[str]


def todays_rows(
    rows: Mapping[str, AnyRow], statistics: Iterable[RowStatistics], records: Mapping[int, Record]
) -> dict[str, AnyRow]:
    """`statistics` tell which of the `records`' candidates a row has scored."""
    by_outputs, todays = {row.outputs_sha256: row for row in statistics}, {}
    for selection, row in rows.items():
        if row.rules:
            todays[selection] = row
            continue
        measured = by_outputs.get(row.outputs_sha256)
        examples = [
            Scored(records[index].source, records[index].references, output, records[index].texts)
            for index, output in enumerate(measured.outputs(records) if measured else [])
        ]
        todays[todays_selection(selection)] = todays_row(row, examples)
    return todays


def todays_selection(key: str) -> str:
    return key + RAW_SELECTION if key.isdigit() else key.removesuffix(NORMALIZED_SELECTION)


def todays_column(column: str) -> str:
    name, _, tag = column.partition("@")
    settings = tag.split("+") if tag else []
    if _NORMALIZED_SETTING in settings:
        settings.remove(_NORMALIZED_SETTING)
    elif _WORD_LEVEL.fullmatch(name):
        later = (i for i, each in enumerate(settings) if "=" in each and each > RAW_SETTING)
        settings.insert(next(later, len(settings)), RAW_SETTING)
    return f"{name}@{'+'.join(settings)}" if settings else name


def todays_row(row: AnyRow, examples: Sequence[Scored]) -> AnyRow:
    """Without its `examples`, no score can be vouched for.

    A score that today's rules would change keeps its variant, and so compares with none of today's.
    Its statistics can still be reused, but for the examples that are listed under `old`.
    """
    failed = [is_failure(each.output, each.source) for each in examples]
    unusual = [i for i, each in enumerate(examples) if failed[i] or not _is_plain(each)]

    def read_otherwise(signature: str) -> list[int]:
        if not examples:
            return list(range(row.n))
        differs = _difference(signature)
        doubted = range(len(examples)) if signature.partition("|")[0] == "SelfBLEU" else unusual
        return [i for i in doubted if differs(examples[i], failed[i])]

    scores = row.metrics if isinstance(row, RowSummary) else {}
    variants = {column: score.variant for column, score in scores.items()}
    signatures = row.signatures if isinstance(row, RowStatistics) else variants
    # An older program that adds to a row keeps the columns that today's has written.
    todays = {column for column, each in signatures.items() if each.endswith(RULES_MARK)}
    earlier = {column: each for column, each in signatures.items() if column not in todays}
    old = {column: found for column, each in earlier.items() if (found := read_otherwise(each))}
    renewed = {
        column: score.but(
            variant=_todays_signature(score.variant), signature=_todays_signature(score.signature)
        )
        for column, score in scores.items()
        if column in earlier and column not in old
    }
    fields: dict[str, dict[str, Any]] = {
        "metrics": row.metrics | renewed,
        "signatures": signatures | {c: _todays_signature(each) for c, each in earlier.items()},
        "old": old,
    }
    renamed = {
        name: {c if c in todays else todays_column(c): each for c, each in fields[name].items()}
        for name in row.by_column
    }
    return row.but(rules=RULES, **renamed)


def _is_plain(example: Scored) -> bool:
    """If so, folding changes none of its texts."""
    texts = "".join([example.source, example.output, *example.references])
    return texts.isascii() and fold(texts) == texts


def _todays_signature(signature: str) -> str:
    folded = f"|normalize:{FOLDED}" if signature.partition("|")[0] in _NOW_FOLDED else ""
    return signature + folded + RULES_MARK


def _difference(signature: str) -> Callable[[Scored, bool], bool]:
    """Whether an example's statistics may be others today, given whether its output failed."""
    kind, read = signature.partition("|")[0], _reading(signature)
    is_of_source = "|against:source" in signature
    has_references = not is_of_source and kind not in _WITHOUT_REFERENCES + _WITH_WORDS_AND_A_MODEL
    keeps_empty = kind in _AS_BEFORE_IF_EMPTY or (kind in _POOLED and read is None)

    def differs(example: Scored, is_failed: bool) -> bool:
        if is_failed:
            return bool(example.output) or not keeps_empty
        texts = [example.source, example.output, *(example.references if has_references else ())]
        if kind == "SelfBLEU":
            texts = list(example.candidates)
            if any(is_failure(text, example.source) for text in texts):
                return True
        return read is not None and any(
            (folded := _folded(text)) != text and read(folded) != read(text) for text in texts
        )

    return differs


def _reading(signature: str) -> Callable[[str], str] | None:
    """What the metric makes of a text after folding. None if it still gets it unfolded."""
    kind = signature.partition("|")[0]
    if normalized := re.search(r"\|normalize:([^|]+)$", signature):
        lang = normalized[1]
        return str if kind in _WITH_WORDS_AND_A_MODEL else lambda text: normalize(text, lang)
    if kind == "CopyRate":
        return wording
    return str if kind in _NOW_FOLDED else None
