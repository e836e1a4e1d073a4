"""Cutting parse trees down to their upper labels, and the edit distance between two such trees."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from apted import APTED

if TYPE_CHECKING:
    from nltk import Tree


class Pruning(NamedTuple):
    levels: float  # ROOT is the first.
    dropped: frozenset[str] = frozenset()


PRUNINGS = {
    "released_code": Pruning(5, frozenset(',;-:!?"')),  # The full stop's tag stays.
    "levels3": Pruning(3),  # The paper's "max height of 3",
    "levels4": Pruning(4),  # and those words read as three edges.
    "unpruned": Pruning(math.inf),
}


class Node(NamedTuple):
    name: str
    children: tuple[Node, ...]


def prune(sentences: Sequence[Tree], pruning: Pruning) -> Node:
    """The sentences under one ROOT, without their words. An empty text is ROOT alone."""

    def keep(trees: Sequence[Tree | str], level: int) -> tuple[Node, ...]:
        phrases = [tree for tree in trees if not isinstance(tree, str) and level <= pruning.levels]
        kept = (tree for tree in phrases if tree.label() not in pruning.dropped)
        return tuple(Node(tree.label(), keep(tree, level + 1)) for tree in kept)

    return Node("ROOT", keep(sentences, 2))


@lru_cache(maxsize=2**16)
def tree_distance(a: Node, b: Node) -> int:
    """Insertions, deletions and renamings each cost 1 (Pawlik and Augsten, 2015)."""
    return 0 if a == b else int(APTED(a, b).compute_edit_distance())
