import logging

import pytest
from hypothesis import settings

import support

settings.register_profile("quick", derandomize=True, database=None, deadline=None, max_examples=60)
settings.load_profile("quick")


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu"):
        import torch

        if not torch.cuda.is_available():
            pytest.skip("no CUDA device")


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    import tiny

    return tiny.build(tmp_path_factory.mktemp("models"))


@pytest.fixture(scope="session")
def shared_data():
    folder = support.ROOT.parent / "shared" / "data"
    if not (folder / "quora").is_dir():
        pytest.skip("needs the Quora file in ../shared/data/quora")
    return folder


@pytest.fixture
def cli(tmp_path):
    """Runs `python -m bench` in an empty folder."""
    return lambda *arguments, **options: support.bench(*arguments, cwd=tmp_path, **options)


@pytest.fixture(autouse=True)
def _log_information(caplog):
    caplog.set_level(logging.INFO, logger="bench")
