"""What systems, tasks and metrics have in common: a name, a revision and known settings."""

import inspect
from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import Any, Self

from bench.core.errors import BenchError


class Component:
    """Remembers its constructor's arguments, so that no setting can be left out of a hash."""

    #: The label in tables. It defaults to the class's name, or on the command line to the file's.
    name: str = ""
    #: Raise it whenever a change to the code changes the results.
    revision: int = 1

    _arguments: tuple[tuple[Any, ...], dict[str, Any]]

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        if cls.__init__ is object.__init__ and (args or kwargs):
            raise BenchError(f"{cls.__name__} has no settings; got {[*args, *kwargs][0]!r}.")
        component = super().__new__(cls)
        component._arguments = (args, kwargs)
        component.name = cls.name or cls.__name__.lower()
        return component

    def pretrained_models(self) -> Sequence[str]:
        """The hub names or folders that it will read, for a dry run. Fetch nothing here."""
        return ()

    @property
    def settings(self) -> dict[str, Any]:
        """The constructor's arguments, defaults included, as JSON values."""
        if type(self).__init__ is object.__init__:
            return {}
        signature = inspect.signature(type(self).__init__)
        bound = signature.bind(self, *self._arguments[0], **self._arguments[1])
        bound.apply_defaults()
        settings: dict[str, Any] = {}
        for name, value in list(bound.arguments.items())[1:]:
            is_keywords = signature.parameters[name].kind is inspect.Parameter.VAR_KEYWORD
            settings |= _plain(value if is_keywords else {name: value})
        return settings

    @property
    def changed_settings(self) -> dict[str, Any]:
        """The settings that differ from their default, or have none."""
        parameters = inspect.signature(type(self).__init__).parameters
        defaults = {name: p.default for name, p in parameters.items() if p.default is not p.empty}
        settings = self.settings.items()
        return {k: v for k, v in settings if k not in defaults or v != _plain(defaults[k])}


def _plain(value: Any) -> Any:
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, PurePath):
        return str(value)
    if isinstance(value, Component):
        return {"name": value.name, "revision": value.revision, **value.settings}
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, Sequence):
        return [_plain(item) for item in value]
    raise BenchError(
        f"A setting of type {type(value).__name__} cannot be recorded. Pass text, numbers or "
        "paths, or lists and dictionaries of them."
    )
