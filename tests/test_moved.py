"""Modules that moved still import under their old names."""

from importlib import import_module

import pytest
from hydra.utils import get_class

import bench
from bench.moved import MOVED


@pytest.mark.parametrize("old", MOVED)
def test_an_old_module_has_the_names_of_its_new_ones(old):
    for new in map(import_module, MOVED[old]):
        for name in filter(lambda name: name[0] != "_", vars(import_module(old))):
            if getattr(getattr(new, name, None), "__module__", None) == new.__name__:
                assert getattr(import_module(old), name) is getattr(new, name)


def test_old_paths_serve_python_and_yaml():
    from bench.data.text import read_text, tidy
    from bench.errors import BenchError
    from bench.systems.lm.vocabulary import Vocabulary

    assert BenchError is bench.BenchError and tidy(" a ") == "a"
    assert (read_text.__module__, Vocabulary.__module__) == (
        "bench.files.text",
        "bench.models.lm.vocabulary",
    )
    assert get_class("bench.reflective_score.ReflectiveScore") is bench.ReflectiveScore
    with pytest.raises(ImportError):
        import_module("bench.systems.lm.nothing")
