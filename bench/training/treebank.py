"""Reading trees in Penn bracket format, holding some out, and scoring parses against them."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

from nltk import Tree

from bench.core.errors import BenchError
from bench.files.text import format_suffix, read_text
from bench.metrics.parsing.spans import COMPOUND, ROOT, Spans, is_word, to_spans
from bench.metrics.parsing.words import plain_word

_SUFFIXES = ("mrg", "ptb", "mrg_strict", "trees")
# Empty elements, transcript markers and abandoned phrases: written text has none of them.
_NOT_TEXT = {"-NONE-", "CODE", "SU", "EDITED"}
_PUNCTUATION = {",", ":", "``", "''", ".", "PONCT"}
_WH_TAGS = {"WP", "WP$", "WDT", "WRB"}
_UNSCORED = "SENT"  # It covers every French sentence, so finding it shows nothing.
_BLOCK, _BLOCKS_IN_ROUND = 25, 12


@dataclass(frozen=True)
class Sentence:
    words: list[str]
    tags: list[str]
    spans: Spans


def treebank_files(path: Path) -> list[Path]:
    found = sorted(p for p in path.rglob("*") if format_suffix(p) in _SUFFIXES and p.is_file())
    if not found and not path.is_file():
        raise BenchError(
            f"{path} is neither a file of trees nor a folder with .{', .'.join(_SUFFIXES)} files. "
            "Name your trees with recipe.treebanks."
        )
    return found or [path]


def read_treebank(path: Path) -> list[Sentence]:
    """The trees of a file or folder, without function tags and indices."""
    sentences = []
    for file in treebank_files(path):
        try:
            trees = Tree.fromstring(f"(FILE {read_text(file)})")
        except ValueError as error:
            raise BenchError(f"{file} is not in bracket format: its brackets differ.") from error
        for tree in trees:
            if isinstance(tree, str):
                raise BenchError(f"{file} has '{tree[:40]}' outside any tree.")
            tops = list(tree) if tree.label() in ("", ROOT, "TOP") else [tree]
            root = Tree(ROOT, [kept for top in tops if (kept := _clean(top))])
            if tagged := root.pos():
                words, tags = (list(column) for column in zip(*tagged, strict=True))
                sentences.append(Sentence(words, tags, to_spans(root)))
    if not sentences:
        raise BenchError(f"{path} holds no trees.")
    return sentences


def split_gold(sentences: list[Sentence]) -> dict[str, list[Sentence]]:
    """Of every 12 blocks of 25 trees, one is for dev and one for test."""
    splits: dict[str, list[Sentence]] = {"train": [], "dev": [], "test": []}
    for index, sentence in enumerate(sentences):
        block = index // _BLOCK % _BLOCKS_IN_ROUND
        splits[{1: "dev", 2: "test"}.get(block, "train")].append(sentence)
    return splits


def bracket_scores(gold: Sequence[Sentence], parses: Sequence[Spans]) -> dict[str, float]:
    """Labelled precision, recall and F1, ignoring punctuation as evalb does."""
    matched = wanted = found = 0
    for sentence, spans in zip(gold, parses, strict=True):
        theirs, ours = _brackets(sentence.spans, sentence.tags), _brackets(spans, sentence.tags)
        matched += (theirs & ours).total()
        wanted, found = wanted + theirs.total(), found + ours.total()
    return {
        "precision": 100 * matched / max(found, 1),
        "recall": 100 * matched / max(wanted, 1),
        "f1": 200 * matched / max(found + wanted, 1),
    }


def _brackets(spans: Spans, tags: list[str]) -> Counter[tuple[str, int, int]]:
    position = [0, *accumulate(tag not in _PUNCTUATION for tag in tags)]
    return Counter(
        (label, position[start], position[end])
        for (start, end), chain in spans.items()
        for label in chain
        if position[start] < position[end] and label != _UNSCORED and not label.endswith(COMPOUND)
    )


def _clean(tree: Tree | str) -> Tree | None:
    if isinstance(tree, str):
        return None
    label = tree.label() if tree.label().startswith("-") else re.split("[-=]", tree.label())[0]
    if label in _NOT_TEXT:
        return None
    if not is_word(tree):
        children = [kept for child in tree if (kept := _clean(child))]
        if children and label in ("SBAR", "SBARQ"):
            _mark_wh_phrase(children[0])
        return Tree(label, children) if children else None
    word = tree[0].replace("'_hui", "'hui")
    parts = [Tree(label, [plain_word(part)]) for part in word.split(COMPOUND) if part]
    return Tree(label + COMPOUND, parts) if parts[1:] else Tree(label, [plain_word(word)])


def _mark_wh_phrase(opening: Tree) -> None:
    """GUM often has NP where the Penn Treebank's guidelines, and MASC, have WHNP."""
    is_wh = any(tag in _WH_TAGS for _, tag in opening.pos()[:2])
    if is_wh and opening.label() in ("NP", "PP", "ADVP", "ADJP"):
        opening.set_label(f"WH{opening.label()}")
        for child in opening:
            if isinstance(child, Tree):
                _mark_wh_phrase(child)
