"""A tree as labelled spans, and the best tree for a chart of span scores (Stern et al., 2017)."""

import numpy as np
from nltk import Tree
from numpy.typing import NDArray

Chain = tuple[str, ...]  # The labels over one span, outermost first; none for a non-constituent.
Spans = dict[tuple[int, int], Chain]  # By first word, and last word + 1.

ROOT = "ROOT"
#: Sequoia makes one word of "afin de". It is parsed as a phrase `P_`, then joined again.
COMPOUND = "_"


def is_word(tree: Tree) -> bool:
    return len(tree) == 1 and isinstance(tree[0], str)


def to_spans(root: Tree) -> Spans:
    """Every phrase under the root. Part-of-speech nodes are not phrases."""
    spans: Spans = {}

    def visit(tree: Tree, start: int) -> int:
        if is_word(tree):
            return start + 1
        end = start
        for child in tree:
            end = visit(child, end)
        if tree is not root:
            spans[start, end] = (tree.label(), *spans.get((start, end), ()))
        return end

    visit(root, 0)
    return spans


def from_spans(spans: Spans, tagged: list[tuple[str, str]]) -> list[Tree]:
    """The root's children, with compounds joined. `tagged` holds each word and its tag."""

    def build(start: int, end: int) -> list[Tree]:
        if end - start == 1:
            children = [Tree(tagged[start][1], [tagged[start][0]])]
        else:
            children, position = [], start
            while position < end:
                ends = range(end - (position == start), position, -1)
                stop = next((e for e in ends if (position, e) in spans), position + 1)
                children += build(position, stop)
                position = stop
        for label in reversed(spans.get((start, end), ())):
            joined = [COMPOUND.join(word for word, _ in tagged[start:end])]
            is_compound = label.endswith(COMPOUND)
            children = [Tree(label[:-1], joined) if is_compound else Tree(label, children)]
        return children

    return build(0, len(tagged))


def best_bracketing(gains: NDArray[np.float32]) -> list[tuple[int, int]]:
    """CKY: the spans of the binary tree with the greatest sum of [start, end] `gains`."""
    words = len(gains) - 1
    best, splits = gains.astype(np.float64), np.zeros(gains.shape, dtype=int)
    for width in range(2, words + 1):
        starts = np.arange(words - width + 1)
        middles = starts[:, None] + np.arange(1, width)  # [starts, splits]
        sums = best[starts[:, None], middles] + best[middles, starts[:, None] + width]
        best[starts, starts + width] += sums.max(1)
        splits[starts, starts + width] = starts + 1 + sums.argmax(1)
    spans = [(0, words)]
    for start, end in spans:  # It grows as it is read.
        if end - start > 1:
            middle = int(splits[start, end])
            spans += [(start, middle), (middle, end)]
    return spans
