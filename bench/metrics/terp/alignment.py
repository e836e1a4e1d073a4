"""TERp-A's cost of turning an output into a reference (Snover et al., 2009)."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from bench.metrics.terp.words import STOP_WORDS

Words = tuple[str, ...]
#: For a phrase of an output, the reference phrases that it may stand for, each with its cost.
Phrases = Mapping[Words, Mapping[Words, float]]
AreAlike = Callable[[str, str], bool]  # Equal, or of one stem, or synonyms.

EXTRA, MISSING, SUBSTITUTION, SHIFT = 0.2588527568, 1.4269364676, 1.5565478293, 0.5620538767
_LONGEST_SHIFT, _FARTHEST_SHIFT = 10, 50
_ROUNDING = 1e-9


def phrase_cost(probability: float, cost_of_words: float) -> float:
    """`cost_of_words` is what the two phrases would cost without the table."""
    factor = -0.1469465038 * math.log10(probability) - 0.0784370591 * probability + 0.1770857730
    return max(0.0, -0.2306579294 + cost_of_words * factor)


@dataclass
class Alignment:
    cost: float
    #: For each word of the reference, the place of its output word, or else of the one before.
    places: list[int]
    exact_in_output: set[int] = field(default_factory=set)
    exact_in_reference: set[int] = field(default_factory=set)


@dataclass(frozen=True)
class Aligner:
    reference: Words
    are_alike: AreAlike
    phrases: Phrases

    def cost(self, output: Words) -> float:
        """Greedily: the shift that saves most is made, until none saves more than it costs."""
        alignment, shifts = self.align(output), 0
        while True:
            best, best_output = alignment, output
            bar = alignment.cost - SHIFT
            for shifted in dict.fromkeys(self._shifts(output, alignment)):
                if (found := self.align(shifted)).cost < bar - _ROUNDING:
                    best, best_output, bar = found, shifted, found.cost
            if best is alignment:
                return alignment.cost + shifts * SHIFT
            alignment, output, shifts = best, best_output, shifts + 1

    def align(self, output: Words) -> Alignment:
        """By weighted edit distance. Of equal paths, the first found stays."""
        reference = self.reference
        costs = [[math.inf] * (len(reference) + 1) for _ in range(len(output) + 1)]
        costs[0][0] = 0.0
        came_from: dict[tuple[int, int], tuple[int, int]] = {}
        for i, row in enumerate(costs):
            entries = list(self._entries(output, i))
            for j in range(len(row)):
                for next_i, next_j, step in self._steps(output, i, j, entries):
                    if row[j] + step < costs[next_i][next_j] - _ROUNDING:
                        costs[next_i][next_j], came_from[next_i, next_j] = row[j] + step, (i, j)
        i, j = len(output), len(reference)
        alignment = Alignment(costs[i][j], [0] * j)
        while i or j:
            last_i, last_j = came_from[i, j]
            for place in range(last_j, j):
                alignment.places[place] = min(last_i + place - last_j, i - 1)
            if i - last_i == 1 == j - last_j and output[last_i] == reference[last_j]:
                alignment.exact_in_output.add(last_i)
                alignment.exact_in_reference.add(last_j)
            i, j = last_i, last_j
        return alignment

    def _steps(
        self, output: Words, i: int, j: int, entries: Sequence[tuple[int, Words, float]]
    ) -> Iterator[tuple[int, int, float]]:
        reference = self.reference
        if i < len(output) and j < len(reference):
            yield i + 1, j + 1, 0.0 if self.are_alike(output[i], reference[j]) else SUBSTITUTION
        for end, phrase, cost in entries:
            if self._has(phrase, j):
                yield end, j + len(phrase), cost
        if i < len(output):
            yield i + 1, j, EXTRA
        if j < len(reference):
            yield i, j + 1, MISSING

    def _entries(self, output: Words, start: int) -> Iterator[tuple[int, Words, float]]:
        """Of the table, for the phrases that begin at `start`: their end, match and cost."""
        for end in range(start + 1, len(output) + 1) if self.phrases else ():
            for phrase, cost in self.phrases.get(output[start:end], {}).items():
                yield end, phrase, cost

    def _shifts(self, output: Words, alignment: Alignment) -> Iterator[Words]:
        """The output after each shift that is allowed, those of longer spans first."""
        spans = [
            (i, end_i, j, end_j)
            for i in range(len(output))
            for j, place in enumerate(alignment.places)
            if abs(place - i) <= _FARTHEST_SHIFT
            for end_i, end_j in self._matching_ends(output, i, j)
            if not i <= place < end_i
            and _may_move(output, range(i, end_i), alignment.exact_in_output)
            and _may_move(self.reference, range(j, end_j), alignment.exact_in_reference)
        ]
        for i, end_i, j, end_j in sorted(spans, key=lambda span: span[0] - span[1]):
            rest = output[:i] + output[end_i:]
            for after in [-1, *alignment.places][j : end_j + 1]:
                if not i <= after < end_i:
                    cut = after + 1 if after < i else after + 1 - (end_i - i)
                    yield rest[:cut] + output[i:end_i] + rest[cut:]

    def _matching_ends(self, output: Words, i: int, j: int) -> list[tuple[int, int]]:
        """Where spans from these two places can end, matched word for word or by the table."""
        ends: dict[tuple[int, int], None] = {}
        waiting = [(i, j)]
        while waiting:
            at_i, at_j = waiting.pop()
            entries = list(self._entries(output, at_i))
            steps = [(end, at_j + len(p)) for end, p, _ in entries if self._has(p, at_j)]
            words = output[at_i : at_i + 1], self.reference[at_j : at_j + 1]
            if all(words) and self.are_alike(words[0][0], words[1][0]):
                steps.append((at_i + 1, at_j + 1))
            new = [step for step in steps if step not in ends and step[0] - i <= _LONGEST_SHIFT]
            ends |= dict.fromkeys(new)
            waiting += new
        return list(ends)

    def _has(self, phrase: Words, start: int) -> bool:
        return self.reference[start : start + len(phrase)] == phrase


def _may_move(words: Words, span: range, exact: set[int]) -> bool:
    return not exact.issuperset(span) and not STOP_WORDS.issuperset(words[p] for p in span)
