"""Loading a system, and running it so that one bad example does not end the work."""

import json
import logging
import re
import traceback
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from bench.core.errors import BenchError, ExampleError, PassingError
from bench.core.hardware import Hardware, choose_hardware, limit_threads
from bench.core.threads import as_they_end
from bench.data import Example
from bench.systems.base import Generation, System

log = logging.getLogger(__name__)

# These concern the machine or the job, not the example. Named, so that nothing need be imported.
_FATAL = {"MemoryError", "OutOfMemoryError", "AcceleratorError", "UncompletedJobError"}
# Torch raises these as a plain RuntimeError.
_FATAL_MESSAGE = re.compile("allocate memory|not enough memory|out of memory|CUDA error|cuDNN")


@dataclass(frozen=True)
class Failure:
    reason: str
    retry: bool  # Unlike a refusal, a crash or an outage may go away, so the next run tries again.
    details: dict[str, Any] = field(default_factory=dict)


def hardware_for(system: System, device: str, precision: str) -> Hardware | None:
    if not system.uses_torch:
        return None
    has_int8 = system.prefers_int8 or system.has_int8
    return choose_hardware(device, precision, has_int8, system.prefers_int8)


def load(system: System, hardware: Hardware | None) -> None:
    if hardware:
        limit_threads()
    system.load(hardware)


def attempt(system: System, examples: Sequence[Example], seed: int) -> list[Generation | Failure]:
    """A result for each example. A block that fails is tried again one example at a time."""
    if not system.sees_references:
        examples = [replace(example, references=()) for example in examples]
    try:
        generations = _generate_within_memory(system, examples, seed)
    except Exception as error:
        if _is_fatal(error):
            raise
        if len(examples) > 1:
            return [attempt(system, [example], seed)[0] for example in examples]
        if isinstance(error, ExampleError):
            return [Failure(str(error), retry=isinstance(error, PassingError))]
        frame = traceback.extract_tb(error.__traceback__)[-1]
        place = f"{Path(frame.filename).name}, line {frame.lineno}"
        return [Failure(f"{type(error).__name__}: {error} ({place})", retry=True)]
    _check_answer(system, generations, len(examples))
    return [g if g.candidates else _without_candidates(system, g.details) for g in generations]


def attempt_blocks(
    system: System, examples: Sequence[Example], starts: Sequence[int], seed: int
) -> Iterator[tuple[int, list[Generation | Failure]]]:
    """The blocks at these `starts`, each with its start. Concurrent ones come in any order."""

    def attempt_block(start: int) -> list[Generation | Failure]:
        return attempt(system, examples[start : start + system.block_size], seed)

    return as_they_end(attempt_block, starts, system.concurrency)


def _generate_within_memory(
    system: System, examples: Sequence[Example], seed: int
) -> list[Generation]:
    """When a GPU's memory runs out, the block is halved, and after that the system's batches."""
    try:
        return system.generate(examples, seed)
    except RuntimeError as error:
        is_lack = type(error).__name__ == "OutOfMemoryError"
        if not is_lack or not (len(examples) > 1 or system.halve_batches()):
            raise
    # Out here, the error no longer holds the tensors of the attempt.
    log.warning("The GPU ran out of memory, so the batch is halved. That can change the samples.")
    halves = examples[: len(examples) // 2], examples[len(examples) // 2 :]
    return [g for half in halves if half for g in _generate_within_memory(system, half, seed)]


def _without_candidates(system: System, details: dict[str, Any]) -> Failure:
    remark = system.remark(details) if details else None
    reason = f"no candidates, {remark}" if remark else "no candidates"
    return Failure(reason, system.is_passing_fault(details), details)


def _is_fatal(error: Exception) -> bool:
    if isinstance(error, BenchError):
        return not isinstance(error, ExampleError)
    if isinstance(error, RuntimeError) and _FATAL_MESSAGE.search(str(error)):
        return True
    return any(kind.__name__ in _FATAL for kind in type(error).__mro__)


def _check_answer(system: System, generations: Sequence[Generation], expected: int) -> None:
    try:
        texts = [candidate.text for g in generations for candidate in g.candidates]
        valid = len(generations) == expected and all(isinstance(text, str) for text in texts)
        valid &= all(isinstance(g.candidates, Sequence) for g in generations)  # No spent iterator.
        scores = [candidate.score for g in generations for candidate in g.candidates]
        json.dumps([scores, [g.details for g in generations]], allow_nan=False, default=asdict)
    except (AttributeError, TypeError, ValueError):
        valid = False
    if not valid:
        raise BenchError(
            f"The system '{system.name}' must return a list with one Generation for each example, "
            "holding Candidates with text and finite float scores, and details that are JSON."
        )
