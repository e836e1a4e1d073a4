"""A program written against a release keeps working. See `stored/<commit>/README.md`."""

import pkgutil

import pytest

from releases import (
    assert_still_callable,
    cases,
    command,
    keys_of,
    observe_config,
    observe_name,
)


def assert_kept_callable(old, new, place):
    """But for the default of `normalize`, which changed on purpose."""
    old = [each.replace(" normalize=False", " normalize=True") for each in old]
    assert_still_callable(old, new, place)


@pytest.mark.parametrize(("release", "pin"), cases("names"))
def test_a_name_imports_and_takes_its_arguments(release, pin):
    path = pin["path"]
    now, (package, _, name) = observe_name(path), path.rpartition(".")
    if pin.get("exported"):
        assert name in pkgutil.resolve_name(package).__all__
    if "arguments" in pin:
        assert_kept_callable(pin["arguments"], now.get("arguments"), path)
    if "members" not in pin:
        return
    assert now["fields"][: len(pin["fields"])] == pin["fields"]
    assert set(now["abstract"]) <= set(pin["abstract"]), "users' subclasses would not build"
    for base in pin["bases"]:
        assert issubclass(pkgutil.resolve_name(path), pkgutil.resolve_name(base)), base
    for member, arguments in pin["members"].items():
        assert member in {*now["members"], *now["fields"]}, f"{path}.{member} is gone"
        if arguments is None:
            assert now["members"].get(member) is None, f"{path}.{member} is now a method"
        else:
            assert_kept_callable(arguments, now["members"][member], f"{path}.{member}")


@pytest.mark.parametrize(("release", "pin"), cases("configs"))
def test_a_verb_or_a_group_of_files_has_its_keys(release, pin, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lost = set(pin["keys"]) - set(keys_of(observe_config(pin["arguments"])))
    assert not lost


def test_the_version_flag():
    assert command("--version").startswith("paraphrase-bench ")
