"""Run folders: resuming, extending, rescoring and failing."""

import json
import shutil
import subprocess
import time

import pytest

from bench import BenchError, ExampleError, run
from bench.data import Sample
from bench.metrics import BLEU, SARI, names
from bench.systems import Candidate, Copy, Generation, Reference
from support import COMMAND, ROOT, Pairs, Scripted, leaderboard, records

PAIRS = [(f"this is source number {i}", f"source {i} is this one") for i in range(6)]


@pytest.fixture
def go(tmp_path):
    return lambda system, pairs=PAIRS, **options: run(
        system, Pairs(pairs), runs_dir=tmp_path, **options
    )


def failing(error, on="2"):
    def script(source):
        if on in source:
            raise error
        return [source]

    system = Scripted()
    system.script = script
    return system


def status(folder):
    return json.loads((folder / "status.json").read_text())


def test_a_run_killed_in_bfloat16_resumes_to_the_outputs_of_an_unbroken_one(models, cli, tmp_path):
    arguments = [*models.overrides(), "precision=bfloat16", "limit=10"]
    cli(*arguments, "runs_dir=unbroken")
    [unbroken] = tmp_path.glob("unbroken/sample/rd-*")
    path = tmp_path / "killed/sample" / unbroken.name / "candidates.jsonl"

    with subprocess.Popen([*COMMAND, *arguments, "runs_dir=killed"], cwd=tmp_path) as process:
        while process.poll() is None and not (path.exists() and path.read_bytes().count(b"\n") > 2):
            time.sleep(0.005)
        process.kill()
    assert 2 < len(records(path.parent)) < 10
    path.write_bytes(path.read_bytes()[:-40])  # As if killed in the middle of a write.

    assert "Reusing" in cli(*arguments, "runs_dir=killed").stderr
    assert path.read_bytes() == (unbroken / path.name).read_bytes()
    assert leaderboard(tmp_path / "killed") == leaderboard(tmp_path / "unbroken")


def test_a_file_cut_at_any_byte_is_made_whole(go):
    options = {
        "pairs": [("un café", "a"), ("deux thés", "b")],
        "metrics": [],
        "selections": ["top"],
    }
    path = go(Scripted(), **options).folder / "candidates.jsonl"
    whole = path.read_bytes()
    for size in range(len(whole)):
        path.write_bytes(whole[:size])
        go(Scripted(), **options)
        assert path.read_bytes() == whole


def test_a_larger_limit_extends_and_every_n_keeps_its_scores(go, tmp_path):
    first, second = Scripted(), Scripted()
    assert go(first, limit=2).folder == go(second, limit=5).folder
    assert (first.asked, second.asked) == (["0", "1"], ["2", "3", "4"])
    assert sorted(row["n"] for row in leaderboard(tmp_path)) == list("222555")


def test_a_new_metric_rescores_without_loading_the_system(go, tmp_path):
    go(Scripted(), metrics=[SARI()])
    again = Scripted()
    go(again, metrics=[BLEU()])
    assert (again.loads, again.asked) == (0, [])
    assert all(row["sari"] and row["bleu"] for row in leaderboard(tmp_path))


def test_standard_stands_for_its_metrics(go, monkeypatch):
    monkeypatch.setattr(names, "standard_metrics", lambda has_references: ["sari", "iou"])
    assert list(go(Copy(), metrics=["standard", "wer"]).rows[0].scores) == ["sari", "iou", "wer"]


def test_a_mistyped_option_is_named(go):
    with pytest.raises(BenchError, match="Did you mean 'limit'"):
        go(Copy(), limt=3)


def test_whatever_changes_the_outputs_changes_the_folder(go):
    revised = Scripted()
    revised.revision = 2
    results = [
        go(Scripted()),
        go(Scripted(setting=1)),
        go(Scripted(), seed=1),
        go(Scripted(), pairs=[*PAIRS[:-1], ("edited", "text")]),
        go(revised),
    ]
    assert len({result.folder for result in results}) == len(results)
    assert go(Scripted(setting=0), limit=3).folder == results[0].folder


def test_blocks_are_computed_whole_whatever_is_stored(go):
    first, second = Scripted(), Scripted()
    first.block_size = second.block_size = 4
    path = go(first, limit=2).folder / "candidates.jsonl"
    assert first.asked == list("0123")
    path.write_bytes(b"".join(path.read_bytes().splitlines(keepends=True)[:3]))
    go(second)
    assert [[e.id for e in block] for block in second.blocks] == [list("0123"), list("45")]
    assert [record["index"] for record in records(path.parent)] == list(range(6))


def test_only_the_reference_control_sees_references(go):
    system = Scripted()
    go(system)
    assert {example.references for block in system.blocks for example in block} == {()}
    assert go(Reference()).rows[0].outputs == [reference for _, reference in PAIRS]


@pytest.mark.parametrize("block_size", [1, 4])
@pytest.mark.parametrize("error", [ExampleError("too odd"), ZeroDivisionError("too odd")])
def test_a_failed_example_is_recorded_counted_and_scored_as_empty(go, tmp_path, error, block_size):
    system = failing(error)
    system.block_size = block_size
    result = go(system, selections=["top"])
    outputs = ["" if "2" in source else source for source, _ in PAIRS]
    assert result.rows[0].outputs == outputs
    assert "too odd" in records(result.folder)[2]["error"]
    [row] = leaderboard(tmp_path)
    assert (row["n"], row["failed"]) == ("6", "1")
    assert float(row["sari"]) == pytest.approx(SARI().score(outputs, result.examples), abs=1e-4)


def test_a_crash_is_tried_again_and_its_stale_scores_go(go, tmp_path):
    for limit in (2, 4, 6):
        go(failing(RuntimeError("passing fault")), metrics=[BLEU()], limit=limit)
    again = Scripted()
    result = go(again, metrics=[SARI()], selections=["top"])
    assert again.asked == ["2"]
    assert [record["index"] for record in records(result.folder)] == list(range(6))
    rows = [(row["n"], row["failed"], bool(row["bleu"])) for row in leaderboard(tmp_path)]
    assert rows == [("2", "0", True)] * 3 + [("6", "0", False)]


def test_a_refusal_is_not_tried_again(go):
    go(failing(ExampleError("too long")))
    again = Scripted()
    assert (go(again).rows[0].failed, again.asked) == (1, [])


@pytest.mark.parametrize(
    ("error", "state"),
    [
        (MemoryError(), "failed"),
        (RuntimeError("DefaultCPUAllocator: can't allocate memory"), "failed"),
        (KeyboardInterrupt(), "interrupted"),
    ],
)
def test_a_fault_of_the_machine_stops_the_run_and_keeps_its_work(go, tmp_path, error, state):
    with pytest.raises(type(error)):
        go(failing(error))
    [folder] = tmp_path.glob("pairs/*")
    assert (status(folder)["state"], len(records(folder))) == (state, 2)
    assert go(Scripted()).rows[0].failed == 0
    assert (status(folder)["state"], status(folder)["generated"]) == ("finished", 6)


def test_a_run_in_which_everything_fails_gets_no_score(go, tmp_path):
    with pytest.raises(BenchError, match=r"Every example failed.*too odd"):
        go(failing(ValueError("too odd"), on="source"))
    assert not (tmp_path / "leaderboard.csv").exists()


@pytest.mark.parametrize(
    "answer",
    [
        [],
        ["text"],
        [Generation([Candidate("a", float("nan"))])],
        [Generation([Candidate("a")], {"words": {"a"}})],
        [Generation(Candidate(text) for text in "ab")],
    ],
)
def test_a_system_that_breaks_its_contract_is_stopped(go, answer):
    system = Scripted()
    system.generate = lambda examples, seed: answer
    with pytest.raises(BenchError, match="one Generation for each example"):
        go(system)


def test_a_metric_that_cannot_run_stops_the_run_before_generation(go):
    system = Scripted()
    with pytest.raises(BenchError, match="sari needs references"):
        go(system, pairs=[("a source",)])
    assert system.loads == 0


def test_a_folder_from_a_newer_version_is_left_alone(tmp_path):
    manifest = run(Copy(), Sample(), runs_dir=tmp_path).folder / "run.json"
    manifest.write_text(newer := json.dumps(json.loads(manifest.read_text()) | {"format": 99}))
    with pytest.raises(BenchError, match="newer paraphrase-bench"):
        run(Copy(), Sample(), runs_dir=tmp_path)
    assert manifest.read_text() == newer


def test_jobs_started_together_share_folders_and_the_leaderboard(tmp_path):
    commands = [[*COMMAND, "system=copy", "metrics=sari", f"seed={s}"] for s in (0, 0, 1, 2)]
    jobs = [subprocess.Popen(command, cwd=tmp_path) for command in commands]
    assert [job.wait() for job in jobs] == [0] * 4
    assert [row["seed"] for row in leaderboard(tmp_path / "runs")] == ["0", "1", "2"]
    assert [len(records(folder)) for folder in tmp_path.glob("runs/sample/*")] == [50] * 3


def test_records_with_unknown_fields_are_never_thrown_away(go):
    path = go(Scripted()).folder / "candidates.jsonl"
    newer = path.read_text().replace("false}", 'false, "seconds": 1}').replace("}]", ', "x": 2}]')
    *whole, last = newer.splitlines(keepends=True)
    path.write_text("".join(whole) + last[:9])  # So that the file is written anew.
    go(Scripted())
    assert '"seconds"' in last and path.read_text().startswith("".join(whole))


def test_a_folder_of_format_1_opens_and_extends(tmp_path):
    runs = shutil.copytree(ROOT / "tests/stored/format_1", tmp_path / "runs")
    [stored], [folder] = leaderboard(runs), runs.glob("sample/*")
    assert run(Copy(), Sample(), limit=5, runs_dir=runs).folder == folder
    assert status(folder)["generated"] == 5
    old, new = leaderboard(runs)
    raw = {key.replace("@normalize=False", ""): cell for key, cell in old.items() if cell}
    assert {key: cell for key, cell in stored.items() if cell}.items() <= raw.items()
    assert new["n"] == "5" and new["sari"]
