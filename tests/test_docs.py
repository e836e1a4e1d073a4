"""The docs: their links, their tables, and the walk-through's commands."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from judge import read_outputs
from support import ROOT, read_csv

PAGES = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("bench/weights/*/README.md")]


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text("utf-8"))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_leads_somewhere(page):
    prose = re.sub(r"`[^`\n]*`", "", page.read_text("utf-8"))
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@pytest.mark.large
def test_the_tables_are_those_of_the_published_outputs(shared_data):
    command = [sys.executable, ROOT / "benchmarks/results.py", "--check"]
    env = os.environ | {"BENCH_DATA_DIR": str(shared_data)}
    subprocess.run(command, env=env, check=True, timeout=1800)


@pytest.mark.large
def test_the_judges_labels_are_of_the_published_outputs(shared_data):
    assert list(map(len, read_outputs(shared_data))) == [150, 600]


@pytest.mark.large
def test_the_walkthrough_ends_with_the_readers_row_in_a_latex_table(tmp_path, shared_data):
    text = (ROOT / "docs/walkthrough.md").read_text("utf-8")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = os.environ | {"PATH": path, "BENCH_DATA_DIR": str(shared_data)}
    for block in re.findall(r"(?s)```sh\n(.*?)```", text):
        subprocess.run(["sh", "-ec", block], cwd=tmp_path, env=env, check=True, timeout=900)
    rows = {row["system"]: row for row in read_csv(tmp_path / "runs/tables/head_to_head/table.csv")}
    assert {row["n"] for row in rows.values()} == {"50"}
    assert all("published" in row["notes"] for row in rows.values() if row["model"])
    assert "mine &" in (tmp_path / "runs/tables/head_to_head/table.tex").read_text("utf-8")
    assert not (tmp_path / "runs/train").exists() and (tmp_path / "runs/report.html").exists()
