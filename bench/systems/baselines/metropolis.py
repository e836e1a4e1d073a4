"""The Markov chain of CGMH (Miao et al., 2019), which replaces, inserts or deletes one word.

It is exact where preselection proposes the word that is present. As in the paper, that word can be
replaced or deleted anyway, though no move could bring it back.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Words = tuple[str, ...]


class Target(Protocol):
    def log_pi(self, sentences: Sequence[Words]) -> NDArray[np.float64]:
        """The stationary distribution, unnormalised; -inf for a sentence that is ruled out."""

    def preselect(self, left: Words, right: Words) -> list[str]:
        """The words worth trying between the two."""

    def allows(self, sentence: Words) -> bool: ...


def walk(start: Words, target: Target, steps: int, rng: np.random.Generator) -> Iterator[Words]:
    """The sentence after each step."""
    sentence = start
    for _ in range(steps):
        edit = (_replace, _insert, _delete)[rng.integers(3)]
        sentence = edit(sentence, target, rng)
        yield sentence


def _replace(sentence: Words, target: Target, rng: np.random.Generator) -> Words:
    """A Gibbs step, and so always accepted."""
    place = int(rng.integers(len(sentence)))
    left, right = sentence[:place], sentence[place + 1 :]
    if not target.allows((*left, "", *right)):  # It is a keyword; spare the models.
        return sentence
    return _fill_gap(left, right, [sentence[place]], target, rng)[0]


def _insert(sentence: Words, target: Target, rng: np.random.Generator) -> Words:
    """Accepted with Z / π(sentence), where Z sums π over the words that could fill the gap."""
    place = int(rng.integers(len(sentence) + 1))
    left, right = sentence[:place], sentence[place:]
    if not target.allows((*left, "", *right)):
        return sentence
    longer, log_z = _fill_gap(left, right, [], target, rng)
    return longer if _accept(log_z - target.log_pi([sentence])[0], rng) else sentence


def _delete(sentence: Words, target: Target, rng: np.random.Generator) -> Words:
    """The reverse of an insertion: accepted with π(shorter) / Z."""
    place = int(rng.integers(len(sentence)))
    left, right = sentence[:place], sentence[place + 1 :]
    if not target.allows(shorter := left + right):
        return sentence
    _, log_z = _fill_gap(left, right, [sentence[place]], target, rng)
    return shorter if _accept(target.log_pi([shorter])[0] - log_z, rng) else sentence


def _fill_gap(
    left: Words, right: Words, present: list[str], target: Target, rng: np.random.Generator
) -> tuple[Words, float]:
    """A sentence drawn in proportion to π, and the log of their total Z."""
    words = dict.fromkeys([*present, *target.preselect(left, right)])
    sentences = [(*left, word, *right) for word in words]
    log_pi = target.log_pi(sentences)
    log_z = float(np.logaddexp.reduce(log_pi))
    return sentences[rng.choice(len(sentences), p=np.exp(log_pi - log_z))], log_z


def _accept(log_ratio: float, rng: np.random.Generator) -> bool:
    return bool(rng.random() < math.exp(min(0.0, log_ratio)))
