"""The package as users install it, run from another folder."""

import os
import shutil
import subprocess
import sys

import pytest

from support import ROOT, bench, leaderboard

pytestmark = pytest.mark.large


def call(*command, cwd):
    options = {"cwd": cwd, "check": True, "stdout": subprocess.PIPE, "text": True}
    return subprocess.run(list(map(str, command)), **options).stdout


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """The working tree as a repository of its own, so that uncommitted changes are tested too."""
    if not shutil.which("git") or not (ROOT / ".git").exists():
        pytest.skip("needs git and a checkout")
    folder = tmp_path_factory.mktemp("checkout")
    call("git", "init", "--quiet", cwd=folder)
    git = ["git", f"--git-dir={folder / '.git'}", f"--work-tree={ROOT}"]
    call(*git, "add", "--all", cwd=ROOT)
    call(*git, "-c", "user.name=test", "-c", "user.email=", "commit", "--message=test", cwd=ROOT)
    call("git", "reset", "--hard", cwd=folder)
    return folder


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_installed_package_runs_from_any_folder(checkout, tmp_path, source):
    requirement, site = f"git+{checkout.as_uri()}", tmp_path / "site"
    if source == "wheel":
        call(sys.executable, "-m", "build", "--outdir", tmp_path, cwd=checkout)
        [requirement] = tmp_path.glob("*.whl")
    pip = [sys.executable, "-m", "pip", "install", "--no-deps"]
    call(*pip, "--target", site, requirement, cwd=tmp_path)
    assert [path.name for path in site.iterdir() if path.suffix != ".dist-info"] == ["bench"]
    for path in call("git", "ls-files", "bench", cwd=checkout).splitlines():
        assert (site / path).is_file(), path

    env = os.environ | {"PYTHONPATH": str(site), "PYTHONVERBOSE": "1"}
    small = ["limit=1", "system.contexts=8", "system.context_length=10"]
    log = bench(*small, cwd=tmp_path, env=env).stderr
    assert str(site / "bench") in log and str(ROOT / "bench") + os.sep not in log
    assert [row["failed"] for row in leaderboard(tmp_path / "runs")] == ["0"] * 3
