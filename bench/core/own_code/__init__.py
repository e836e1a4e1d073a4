"""A hash of a user's class and of all their code that it reaches, so that an edit shows.

It reads the loaded objects, since a notebook has no file, and a file may be newer than what runs.

It covers the class, its bases, and the functions, classes and variables that they name: in its own
package, in any module that is not installed, and in a notebook's cells. A module that a method
imports counts as a whole. Comments, layout and docstrings that no code reads do not count.

A cache, a library's object, and a variable that holds the time or a process's id count by the
statements that make them. A cache that is filled under another name counts by its contents, so a
second call in one process starts a new run. Another minor version of Python gives another hash.

It cannot see installed libraries, files that the code reads, attributes set on an instance from
outside, a library's object that comes from a loop or a local variable, or a module that a method
finds by changing `sys.path` or by a computed name.
"""

import re
import sys
from abc import ABCMeta
from argparse import Namespace
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path, PurePath
from types import CellType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

from bench.core.own_code.bytecode import Chain, Uses, instructions
from bench.core.own_code.sources import Names, Scope, Sources
from bench.core.storage import hash_json

_DIGITS = 12
_SCALARS = (type(None), bool, int, float, complex, str, bytes, range, PurePath)
_HOLDERS = ("__wrapped__", "__func__", "func", "fget", "fset")
_NAMESPACES = (ModuleType, Namespace, SimpleNamespace)
_OF_THE_PROCESS = re.compile(
    r"\b(?:time|monotonic|perf_counter|now|utcnow|strftime|uuid[14]|getpid|gethostname|mkdtemp)\("
    r"|(?:environ|getenv)[^']{1,5}'SLURM_JOB_?ID"
)
_OF_THE_COMMAND = re.compile(r"arg[sv]|environ|getenv|input\(")

Node = Callable[[], object]  # It gives a description, as JSON values.


def hash_own_code(kind: type) -> str | None:
    """None for a class of the suite's, which has its `revision`."""
    return None if is_shipped(kind) else hash_json(list(_Walk(kind).descriptions()))[:_DIGITS]


def is_shipped(kind: type) -> bool:
    return kind.__module__.startswith("bench.")


class _Walk:
    """Each function, class and variable is described once, and referred to by its number."""

    def __init__(self, kind: type) -> None:
        self._sources = Sources(kind.__module__.partition(".")[0])
        file = getattr(sys.modules.get(kind.__module__), "__file__", None)
        self._folder = str(Path(file).parent) if file else ""
        self._nodes: dict[object, tuple[int, Node]] = {}  # A node keeps its object's id in use.
        self._code, self._data = deque[Node](), deque[Node]()
        self._changed_variables: set[str] = set()
        self._changed_attributes: set[str] = set()
        self._reads_docstrings = False
        self._value(kind)

    def descriptions(self) -> Iterator[object]:
        """Code comes first, since it tells which data changes while it runs."""
        while self._code or self._data:
            yield (self._code or self._data).popleft()()

    def _refer(self, key: object, queue: deque[Node], node: Node) -> object:
        if key not in self._nodes:
            self._nodes[key] = len(self._nodes), node
            queue.append(node)
        return {"see": self._nodes[key][0]}

    def _value(self, value: Any) -> object:
        kind = type(value)
        if issubclass(kind, _SCALARS):
            text = repr(value)  # A project keeps its hash when its folder moves.
            return text.replace(self._folder, "") if self._folder[1:] else text
        if issubclass(kind, type | FunctionType) and self._is_own(value):
            describe: Any = self._class if isinstance(value, type) else self._function
            return self._refer(id(value), self._code, partial(describe, value))
        if issubclass(kind, type):
            revision = getattr(value, "revision", None) if is_shipped(value) else None
            return [value.__module__.partition(".")[0], value.__qualname__, revision]
        if kind is tuple:  # Equal ones may or may not be one object.
            return list(map(self._value, value))
        return self._refer(id(value), self._data, partial(self._object, value))

    def _is_own(self, definition: Any) -> bool:
        if isinstance(definition, FunctionType):  # A decorator copies `__module__`.
            return self._sources.is_own(definition.__globals__)
        return self._sources.is_own(_module_scope(definition))

    def _class(self, kind: type) -> object:
        scope = _module_scope(kind)
        self._changed_attributes |= {k for k, v in vars(kind).items() if type(v) is cached_property}
        members = {
            name: self._member(kind, name, value)
            for name, value in sorted(vars(kind).items())
            if not _is_dunder(name) or _is_function(value)
        }
        # A library's metaclass may make anything of the body, such as a prompt of its docstring.
        is_plain = type(kind) in (type, ABCMeta)
        body = (
            None if is_plain else self._statements(self._sources.making(scope, kind.__name__, ""))
        )
        return [list(map(self._value, kind.__bases__)), members, body, self._docstring(kind)]

    def _docstring(self, definition: object) -> object:
        def read() -> str | None:
            return definition.__doc__ if self._reads_docstrings else None

        return self._refer((id(definition), "__doc__"), self._data, read)

    def _function(self, function: FunctionType) -> object:
        code, scope = function.__code__, function.__globals__
        uses = Uses(code)
        self._changed_variables |= uses.changed_variables
        self._changed_attributes |= uses.changed_attributes
        self._reads_docstrings |= uses.reads_docstrings
        cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
        keywords = (function.__kwdefaults__ or {}).items()
        defaults = [*zip(uses.parameters[::-1], (function.__defaults__ or ())[::-1], strict=False)]
        return [
            instructions(code),
            self._docstring(function),
            [self._chain(scope, chain) for chain in uses.globals],
            [self._variable({}, name, _content(cell), id(cell)) for name, cell in cells.items()],
            [self._variable({}, *each, id(function)) for each in (*defaults, *keywords)],
            [self._imported(function, name) for name in uses.imports],
        ]

    def _imported(self, importer: FunctionType, name: str) -> object:
        """A module that a function imports is read from its file, so that it need not run."""
        described: list[object] = []
        for module, text, is_edited in self._sources.reached_from(importer, name):
            # What is loaded may be the old text or the new.
            is_in_doubt = is_edited and module in sys.modules
            described += [text, self._value(sys.modules[module]) if is_in_doubt else None]
        return described

    def _chain(self, scope: Scope, chain: Chain) -> object:
        """Of `helpers.shout`, only that function counts, and not the rest of its module."""
        name, *rest = chain
        value = scope.get(name)
        if rest and issubclass(type(value), _NAMESPACES) and self._is_open(value):
            return self._chain(vars(value), rest)
        return self._variable(scope, name, value, id(scope))

    def _is_open(self, value: object) -> bool:
        return not isinstance(value, ModuleType) or self._sources.is_own(vars(value))

    def _variable(self, scope: Scope, name: str, value: object, owner: int) -> object:
        node = partial(self._binding, scope, name, value, self._changed_variables)
        return self._bound(value, (owner, name), node)

    def _member(self, kind: type, name: str, value: object) -> object:
        scope, changed = _module_scope(kind), self._changed_attributes
        node = partial(self._binding, scope, name, value, changed, kind.__name__)
        return self._bound(value, (id(kind), name), node)

    def _bound(self, value: Any, key: object, node: Node) -> object:
        """Code is queued at once, even behind a decorator."""
        if issubclass(type(value), type | FunctionType) and self._is_own(value):
            return self._value(value)
        if _attribute(value, "__wrapped__") or type(value) in (property, cached_property):
            for function in filter(self._is_own, _functions_in(value)):
                self._value(function)
        return self._refer(key, self._data, node)

    def _binding(
        self, scope: Scope, name: str, value: object, changed: set[str], within: str = ""
    ) -> object:
        """A cache, a loaded model or a start time is known only by the statements that make it."""
        making = list(self._sources.making(scope, name, within))
        rest, is_of_the_process = _OF_THE_PROCESS.subn("", " ".join(text for text, _ in making))
        is_a_setting = _OF_THE_COMMAND.search(rest)  # Then only the value shows a change.
        is_passing = is_of_the_process and issubclass(type(value), _SCALARS) and not is_a_setting
        if name in changed or is_passing:
            return self._statements(making)
        if not is_a_setting and any(_is_a_set(*each) for _, names in making for each in names):
            value = _in_a_fixed_order(value)
        if issubclass(type(value), (*_SCALARS, ModuleType, type)):
            return self._value(value)
        return [self._value(value), self._statements(making)]

    def _statements(self, making: Iterable[tuple[str, Names]]) -> object:
        return [[text, [self._chain(*each) for each in names]] for text, names in making]

    def _object(self, value: Any) -> object:
        kind = type(value)
        if issubclass(kind, list | tuple):
            return [self._value(kind), *map(self._value, value)]
        if issubclass(kind, set | frozenset):
            return list(map(self._value, sorted(value, key=repr)))
        if issubclass(kind, defaultdict):  # Reading fills it with blanks.
            value = {key: item for key, item in value.items() if not _is_blank(item)}
        if issubclass(kind, dict):
            return [list(map(self._value, (key, value[key]))) for key in sorted(value, key=repr)]
        if kind is re.Pattern:
            return [repr(value.pattern), value.flags]
        if kind is partial:
            return list(map(self._value, (value.func, value.args, value.keywords)))
        if kind is MethodType:
            return list(map(self._value, (value.__func__, value.__self__)))
        if issubclass(kind, ModuleType) and not self._is_open(value):
            return value.__name__
        if issubclass(kind, ModuleType):
            names = sorted(name for name in vars(value) if not _is_dunder(name))
            return [self._chain(vars(value), [name]) for name in names]
        if issubclass(kind, _NAMESPACES) or all(map(self._is_own, kind.__mro__[:-1])):
            return [self._value(kind), self._refer((id(value), ""), self._data, self._state(value))]
        inside = filter(self._is_own, _functions_in(value))
        return [self._value(kind), str(_attribute(value, "__name__")), *map(self._value, inside)]

    def _state(self, instance: object) -> Node:
        """To be read once its class has told which attributes change."""
        attributes: Mapping[str, object] = getattr(instance, "__dict__", {})
        return lambda: {
            name: self._value(attributes[name])
            for name in sorted(attributes.keys() - self._changed_attributes)
        }


def _is_a_set(scope: Scope, chain: Chain) -> bool:
    return chain[0] in ("set", "frozenset") or type(scope.get(chain[0])) in (set, frozenset)


def _in_a_fixed_order(value: Any) -> object:
    """Each process takes a set's texts in another order, as in `list(set(words))`."""
    items = value.pattern if type(value) is re.Pattern else value
    return sorted(items, key=repr) if type(items) in (list, tuple, str) else value


def _is_blank(item: object) -> bool:
    return type(item) in (int, float, str, list, set, dict, defaultdict) and not item


def _functions_in(wrapper: object) -> list[FunctionType]:
    """Those that a property, a decorator or the like has taken in, at any depth."""
    found = [wrapper]
    for each in found:  # The list grows.
        cells = _attribute(each, "__closure__") if _is_function(each) else None
        inside = [_attribute(each, name) for name in _HOLDERS] + list(map(_content, cells or ()))
        found += [new for new in inside if callable(new) and all(new is not old for old in found)]
    return [each for each in found[1:] if type(each) is FunctionType]


def _attribute(owner: object, name: str) -> Any:
    """Without asking `__getattr__`, which in a lazy object may load or invent anything."""
    with suppress(AttributeError):
        return object.__getattribute__(owner, name)
    return None


def _is_function(value: object) -> bool:
    return type(value) is FunctionType


def _module_scope(kind: type) -> Scope:
    """A module that was loaded from a path is not in `sys.modules`."""
    scopes = (each.__globals__ for each in vars(kind).values() if _is_function(each))
    own = next((scope for scope in scopes if scope.get("__name__") == kind.__module__), None)
    return own or vars(sys.modules.get(kind.__module__) or ModuleType(kind.__module__))


def _content(cell: CellType) -> object:
    with suppress(ValueError):  # It is not assigned yet.
        return cell.cell_contents
    return None


def _is_dunder(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")
