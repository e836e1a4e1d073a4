"""The language-model engine that systems share. Its modules are internal."""

__all__: list[str] = []

MEMORY_GB = 4.0  # For a model's keys and values, unless a system is told otherwise.
