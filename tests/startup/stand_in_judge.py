"""Takes the bundled judge's place, so that a run with the default metrics needs no download.

A judge in a folder is loaded as ever. So is the bundled one while `USE_REAL` is in the environment.
"""

import os
import sys
from importlib.machinery import PathFinder

USE_REAL = "TESTS_USE_THE_REAL_JUDGE"


class StandInJudge:
    """All text is fluent, and an output means what its source does if they share a word."""

    def meaning(self, pairs):
        return [100.0 * bool(_words(source) & _words(output)) for source, output in pairs]

    def keeps_meaning(self, pairs):
        return list(map(bool, self.meaning(pairs)))

    def fluency(self, texts):
        return [100.0 * bool(_words(text)) for text in texts]

    def is_too_long(self, *texts):
        return False


def _words(text):
    return set(text.lower().split())


def _stands_in_for(name):
    return name == "bundled" and USE_REAL not in os.environ


def _load_the_stand_in(verdicts):
    load_real = verdicts.load_judge

    def load_judge(name, *arguments, **options):
        return StandInJudge() if _stands_in_for(name) else load_real(name, *arguments, **options)

    verdicts.load_judge = load_judge


def _ask_for_no_models(judge):
    """A judged metric's `check` fetches them; that of `Metric` does the rest."""
    from bench.metrics.base import Metric

    def without_models(check_real):
        def check(self, examples):
            stands_in = _stands_in_for(self.settings["judge"])
            (Metric.check if stands_in else check_real)(self, examples)

        return check

    for kind in (judge.Quality, judge.Meaning, judge.Fluency, judge.GoodCandidates):
        kind.check = without_models(kind.check)


_PATCHES = {
    "bench.metrics.judge": _ask_for_no_models,
    "bench.metrics.judge.verdicts": _load_the_stand_in,
}


class _PatchOnImport:
    """Importing them here would bring torch into every process, and tests see which do."""

    @staticmethod
    def find_spec(name, path, target=None):
        if name not in _PATCHES:
            return None
        spec = PathFinder.find_spec(name, path, target)
        execute = spec.loader.exec_module

        def execute_and_patch(module):
            execute(module)
            _PATCHES[name](module)

        spec.loader.exec_module = execute_and_patch
        return spec


def install():
    for name in _PATCHES.keys() & sys.modules.keys():
        _PATCHES[name](sys.modules[name])
    sys.meta_path.insert(0, _PatchOnImport)
