"""The language-model engine that systems share. Its modules are internal."""

__all__: list[str] = []
