"""The published rows that ship in the package."""

import json
import lzma
import re
from collections import defaultdict

import pytest
import yaml

import bench.systems
from bench.core.progress import in_words
from bench.metrics.names import standard_metrics
from bench.models.lm.loading import LanguageModelFiles
from bench.publishing.unpacking import unpack_published
from bench.store.catalogue import published_rows, rebuild_system, rebuild_task, rows_dir
from bench.store.folder import RunFolder
from bench.store.revisions import are_small_changes
from releases import command, read_csv
from support import ROOT

ROWS = published_rows()
each_row = pytest.mark.parametrize("row", ROWS, ids=lambda row: row.identity.place)


def without_controls(experiment):
    """They are never taken, and each row takes a while to plan."""
    rows = yaml.safe_load((ROOT / f"bench/conf/experiment/{experiment}.yaml").read_bytes())["rows"]
    controls = {row.identity.system for row in ROWS if row.manifest.control}
    return [f"~experiment.rows.{name}" for name in rows if name in controls]


def test_they_fit_in_five_megabytes():
    assert ROWS
    assert sum(path.stat().st_size for path in rows_dir().glob("*/*")) <= 5_000_000


@each_row
def test_no_row_is_of_an_earlier_method_or_of_other_weights(row):
    kind = getattr(bench.systems, row.identity.kind)
    assert are_small_changes(kind.__name__, row.identity.revision, kind.revision)
    assert row.command.startswith("python -m bench") and row.commit and row.hardware
    # An experiment takes `bundled` at its word, so new weights need new rows.
    given, hashes = row.config.system, row.identity.settings
    if given.get("backward") == "bundled":
        assert hashes["backward"] == LanguageModelFiles("bundled").fingerprint
    elif "bundled" in given.values():
        assert hashes == json.loads(json.dumps(rebuild_system(row.config).fingerprint()))


@pytest.mark.parametrize(
    ("tasks", "experiments"),
    [
        ({"quora", "iwslt"}, ["head_to_head", "rd_table1", "paravmf_ted"]),
        ({"anlg"}, ["rd_table2"]),
        ({"mscoco", "wikianswers", "parabank2", "parasci", "mrpc"}, ["domains", "verdict"]),
        ({"quora_upsa"}, ["literature"]),
    ],
)
def test_the_experiments_take_every_row(tmp_path, tasks, experiments):
    rows = [row for row in ROWS if row.identity.task in tasks and not row.manifest.control]
    options = [f"runs_dir={tmp_path}/runs", f"data_dir={tmp_path}/data", "limit=1", "dry_run=true"]
    plans = "".join(
        command(f"experiment={name}", *options, *without_controls(name)) for name in experiments
    )
    jobs = re.findall(r"(?m)^published .* system=(\w+) task=(\w+)(?:.*system.name=(\w+))?", plans)
    taken = {(task, name or system) for system, task, name in jobs if task in tasks}
    assert taken == {(row.identity.task, row.identity.system) for row in rows} != set()


def test_a_dry_run_times_rd_by_a_row_of_the_same_kind_of_task(tmp_path):
    plan = command("system=rd", "limit=50", f"runs_dir={tmp_path}", "dry_run=true")
    rows = [row for row in ROWS if row.identity.system == "rd"]
    times = {row.identity.task: in_words(50 * row.status.seconds_per_example) for row in rows}
    assert times["anlg"] not in plan
    assert times["quora"] in plan or times["iwslt"] in plan


def test_they_unpack_to_the_outputs_that_were_scored(tmp_path, shared_data):
    folders = list(map(RunFolder, unpack_published(tmp_path, shared_data)))
    assert len(folders) == len(ROWS)
    for folder in folders:
        records = folder.read_records()
        for n in folder.scored_sizes():
            assert all(row.outputs(records) for row in folder.read_statistics(n).values())
    for task in {row.identity.task for row in ROWS} - {"anlg"}:
        for line in read_csv(tmp_path / f"leaderboards/{task}.csv"):
            wanted = [*standard_metrics("sari" in line), "meaning", "fluency", "reworded"]
            assert line["lang"] != "en" or all(line[column] for column in wanted), line["folder"]


def test_they_quote_no_five_words_of_their_data(shared_data):
    def runs_of_five(text):
        words = re.findall(r"[^\W\d_]+", text.lower())
        return set(zip(*(words[start:] for start in range(5)), strict=False))

    quotes = defaultdict(set)  # Of a task, in all its languages.
    for (task, _), row in {(r.identity.task, r.identity.lang): r for r in ROWS}.items():
        examples = rebuild_task(row.config).examples(row.identity.split, shared_data)
        quotes[task].update(*(runs_of_five(t) for e in examples for t in (e.source, *e.references)))
    for row in ROWS:
        packed = lzma.decompress(
            (rows_dir() / f"{row.identity.place}.json.xz").read_bytes()
        ).decode()
        strings = re.findall(r'"((?:[^"\\]|\\.)*)"', packed + row.manifest.model_dump_json())
        written = set().union(*map(runs_of_five, strings))
        assert not (quoted := quotes[row.identity.task] & written), (row.identity.place, quoted)
