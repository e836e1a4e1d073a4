"""Modules that have moved since a release, and that still import under their old names."""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType

_PARAVMF = "bench.systems.paravmf.method"
#: A package stands for the modules in it too. Of several, an old module gets the names of all.
MOVED = {
    "bench.component": ["bench.core.component"],
    "bench.correlation": ["bench.report.correlation"],
    "bench.data.download": ["bench.files.download"],
    "bench.data.published": ["bench.data.quora_splits"],
    "bench.data.table": ["bench.files.table"],
    "bench.data.text": ["bench.files.text", "bench.core.text"],
    "bench.errors": ["bench.core.errors"],
    "bench.hardware": ["bench.core.hardware"],
    "bench.hub": ["bench.models.hub"],
    "bench.linear": ["bench.models.linear"],
    "bench.progress": ["bench.core.progress"],
    "bench.reflective_score": ["bench.metrics.reflective"],
    "bench.storage": ["bench.core.storage"],
    "bench.systems.lm": ["bench.models.lm"],
    "bench.systems.lm.pair": ["bench.systems.pair"],
    "bench.systems.paravmf.heads": [_PARAVMF],
    "bench.systems.paravmf.search": [_PARAVMF],
    "bench.systems.paravmf.transformer": ["bench.models.transformer", _PARAVMF],
    "bench.systems.paravmf.vmf": [_PARAVMF],
}


class _MovedModules(MetaPathFinder, Loader):
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        return ModuleSpec(name, self, is_package=True) if _new_names(name) else None

    def exec_module(self, module: ModuleType) -> None:
        for name in _new_names(module.__name__):
            contents = vars(import_module(name)).items()
            vars(module).update((key, value) for key, value in contents if key[:2] != "__")


def _new_names(name: str) -> list[str]:
    package, _, last = name.rpartition(".")
    return MOVED.get(name) or [f"{new}.{last}" for new in MOVED.get(package, [])]


def keep_old_names() -> None:
    sys.meta_path.append(_MovedModules())
