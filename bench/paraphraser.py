"""Paraphrases of one's own text, with no task, metric or run folder."""

import logging
from collections.abc import Sequence

from bench.core.errors import BenchError, ExampleError, require_bool, require_int, require_number
from bench.core.text import wording
from bench.data import Example
from bench.selection import source_overlap
from bench.systems import Candidate, ReflectiveDecoding, System
from bench.systems.attempt import Failure, attempt, hardware_for, load

log = logging.getLogger(__name__)


class Paraphraser:
    """Loads a system once (Reflective Decoding by default); call it with a text.

    A ranked system's candidates are dropped if they copy the source, ignoring case, spacing and
    punctuation, unless `keep_copies`; and if their sentence BLEU against it, from 0 to 1, is not
    under `threshold`. A one-output system's answer is returned as it is.
    """

    def __init__(
        self,
        system: System | None = None,
        *,
        keep_copies: bool = False,
        threshold: float | None = None,
        seed: int = 0,
        device: str = "auto",
        precision: str = "auto",
    ) -> None:
        self._system = ReflectiveDecoding() if system is None else system
        if not isinstance(self._system, System):
            raise BenchError(f"Paraphraser takes a System, such as Copy(); got {system!r}.")
        if self._system.sees_references:
            raise BenchError(f"The system '{self._system.name}' needs a task with references.")
        if self._system.needs_task:
            raise BenchError(f"The system '{self._system.name}' works only in a run on a task.")
        require_bool("keep_copies", keep_copies)
        if threshold is not None:
            require_number("threshold", threshold, 0.001, 1)
            if not self._system.ranked:
                log.warning("threshold has no effect: '%s' does not rank.", self._system.name)
        self._keep_copies, self._threshold = keep_copies, threshold
        self._seed = require_int("seed", seed, 0)
        load(self._system, hardware_for(self._system, device, precision))

    def __call__(self, text: str, n: int = 1) -> list[Candidate]:
        """Up to `n` distinct paraphrases, best first; fewer, or none, if too few pass.

        Raises `ExampleError` for a text that the system cannot handle.
        """
        require_int("n", n, 1)
        if not isinstance(text, str):
            raise BenchError(f"A Paraphraser takes one text at a time; got {type(text).__name__}.")
        if not text.strip():
            return []
        [result] = attempt(self._system, [Example("0", text)], self._seed)
        if isinstance(result, Failure):
            raise ExampleError(result.reason)
        candidates = result.candidates
        return (self._distinct(candidates, text) if self._system.ranked else list(candidates))[:n]

    def _distinct(self, candidates: Sequence[Candidate], source: str) -> list[Candidate]:
        best: dict[str, Candidate] = {}
        for candidate in candidates:
            if self._threshold is None or source_overlap(candidate.text, source) < self._threshold:
                best.setdefault(wording(candidate.text), candidate)
        if not self._keep_copies:
            best.pop(wording(source), None)
        return list(best.values())
