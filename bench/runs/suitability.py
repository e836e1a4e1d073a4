"""Pairs of a system and a task that make no sense, which a sweep skips."""

from collections.abc import Sequence

from bench.data import Example, Task
from bench.systems import System


def why_unsuited(system: System, task: Task, examples: Sequence[Example]) -> str | None:
    if system.kinds is not None and task.kind not in system.kinds:
        return f"{system.name} is for {' or '.join(system.kinds)}, and {task.name} is {task.kind}."
    languages = system.languages()
    if languages is not None and task.lang not in languages:
        return f"{system.name} knows {' and '.join(languages)}, and {task.name} is in {task.lang}."
    if system.sees_references and not all(example.references for example in examples):
        return f"{system.name} needs references, and {task.name} has none."
    return None
