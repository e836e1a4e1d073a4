"""The places where another wording differs from a sentence, each of which can be taken alone."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from bench.core.text import STRAIGHT_QUOTES

_TOKEN = re.compile(r"\w+(?:['’-]\w+)*|\S")
_MOST_DIFFERENCES = 3  # In one edit. A word that moves makes two.


class Edit(NamedTuple):
    start: int  # In the sentence's characters.
    end: int
    text: str

    def applied_to(self, sentence: str) -> str:
        return sentence[: self.start] + self.text + sentence[self.end :]


def edits_towards(sentence: str, other: str) -> Iterator[Edit]:
    """Each difference, and each run of neighbouring ones, that puts words for words."""
    ours, theirs = (list(_TOKEN.finditer(text)) for text in (sentence, other))
    a, b = ([t[0].translate(STRAIGHT_QUOTES).casefold() for t in each] for each in (ours, theirs))
    steps = SequenceMatcher(None, a, b, autojunk=False).get_opcodes()
    differences = [places for kind, *places in steps if kind != "equal"]
    for index, (our_start, _, their_start, _) in enumerate(differences):
        for _, our_end, _, their_end in differences[index : index + _MOST_DIFFERENCES]:
            old, new = ours[our_start:our_end], theirs[their_start:their_end]
            # With a mark at either end, the spaces around it would go wrong.
            if old and new and all(t[0][0].isalnum() for t in (old[0], old[-1], new[0], new[-1])):
                yield Edit(old[0].start(), old[-1].end(), other[new[0].start() : new[-1].end()])
