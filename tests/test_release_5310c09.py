"""What was new among the files of release 5310c09 opens, whole. See `stored/5310c09/README.md`.

Its trained models are held to their hashes and outputs by `test_release_stored.py`.
"""

import pkgutil
import shutil
from pathlib import Path

import pytest

from bench.core.hardware import exact_hardware
from bench.core.stored import plain
from bench.metrics.judge import verdicts
from bench.selection import critic
from bench.store.folder import RunFolder
from bench.systems import ZeroShot
from releases import (
    assert_kept,
    command,
    observe_judge,
    read_csv,
    read_json,
    read_records,
    run_folders,
)

RELEASE = Path(__file__).parent / "stored/5310c09"
COMMANDS = read_json(RELEASE / "pins/commands.json")
FOLDERS = [folder.relative_to(RELEASE) for folder in run_folders(RELEASE / "runs")]
PUBLISHED = [folder for folder in FOLDERS if (RELEASE / folder / "published.json").is_file()]


@pytest.fixture(autouse=True)
def _in_a_copy(tmp_path, monkeypatch):
    """The fixtures name each other by relative paths, and opening a folder writes to it."""
    monkeypatch.chdir(shutil.copytree(RELEASE, tmp_path / "copy"))
    monkeypatch.syspath_prepend(tmp_path / "copy")
    monkeypatch.setenv("BENCH_PUBLISHED_DIR", str(tmp_path / "copy/rows"))


def metric_of(column):
    """What follows the `@` is what differs from the defaults, and those may change."""
    return column.partition("@")[0]


def stored_rows(folder, kind):
    """By their n and their selection, as today's code reads them."""
    run = RunFolder(folder)
    read = run.read_scores if kind == "scores" else run.read_statistics
    return {(n, key): plain(row) for n in run.scored_sizes() for key, row in read(n).items()}


def released_rows(folder, kind):
    """The same keys, with the rows as the release wrote them."""
    return {
        (row["n"], f"{key}+raw" if key.isdigit() else key.removesuffix("+normalize")): row
        for path in (RELEASE / folder).glob(f"{kind}/*.json")
        for key, row in read_json(path).items()
    }


def assert_outputs_kept(folders):
    for new in folders:
        old = RELEASE / new
        assert_kept(read_records(old), read_records(new), f"{new}", tolerance=0)
        for path in [old / "run.json", *old.glob("published.json")]:
            assert_kept(read_json(path), read_json(new / path.name), f"{new / path.name}")
        before, after = (read_json(folder / "status.json") for folder in (old, new))
        assert (after["state"], after["generated"]) == ("finished", before["generated"])
        rows = stored_rows(new, "statistics")
        for key, row in released_rows(new, "statistics").items():
            assert rows[key]["choices"] == row["choices"], f"{new} {key}"


def assert_scores_kept(folders):
    """Under any column. A metric that was redefined may replace its score, but must say so."""
    for folder in folders:
        rows = stored_rows(folder, "scores")
        for key, row in released_rows(folder, "scores").items():
            assert (rows[key]["failed"], rows[key]["empty"]) == (row["failed"], row["empty"])
            for column, old in row["metrics"].items():
                scores = rows[key]["metrics"].items()
                now = [score for name, score in scores if metric_of(name) == metric_of(column)]
                assert any(
                    figures(new) == pytest.approx(figures(old), abs=0.01)
                    or new["revision"] > old["revision"]
                    or (row["empty"] and new["signature"] != old["signature"])
                    for new in now
                ), f"{folder} {key} {column}: {old} became {now}"


def figures(score):
    return [score["value"], score["low"], score["high"]]


def assert_figures_shown(path, keys):
    """Each column of a stored CSV file is still one column, with its old scores beside it."""
    old_rows, new_rows = read_csv(RELEASE / path), read_csv(path)

    def cells(row, column):
        return [float(row.get(column + end) or "nan") for end in ("", "_low", "_high")]

    def holds(name, column, old):
        same = (new for new in new_rows if all(new[key] == old[key] for key in keys))
        shown = [cells(new, each) for new in same for each in (name, f"{name}@old")]
        return pytest.approx(cells(old, column), abs=1.5e-3) in shown

    measured = [column for column in old_rows[0] if f"{column}_low" in old_rows[0]]
    assert measured
    for column in measured:
        names = [
            name.removesuffix("@old")
            for name in new_rows[0]
            if metric_of(name) == metric_of(column)
        ]
        filled = [old for old in old_rows if old[column]]
        assert any(all(holds(name, column, old) for old in filled) for name in names), column


def test_the_names_that_its_docs_show_still_import():
    shown = {
        "bench": "BenchError ExampleError Infiller Paraphraser run score",
        "bench.data": "Example FileTask Sample Task export find_leakage",
        "bench.metrics": "Metric by_name",
        "bench.report": "RowPair compare diversity export_sheets import_ratings write_report",
        "bench.systems": "Candidate CheckedRewording Copy Generation LLM Outputs Pivot "
        "ReflectiveDecoding ReflectiveInfilling ReflectivePlus System ZeroShot example_rng",
    }
    for package, names in shown.items():
        assert set(names.split()) <= vars(pkgutil.resolve_name(package)).keys()
    assert command("--version").startswith("paraphrase-bench ")


def test_the_judge_gives_its_meaning_and_fluency(monkeypatch):
    monkeypatch.setattr(verdicts, "quick_hardware", exact_hardware)
    pin = read_json("pins/judges.json")["tiny"]
    assert_kept(pin["scores"], observe_judge(pin["judge"], pin["pairs"]), tolerance=0.01)


def test_the_leaderboard_and_the_planned_table_rebuild_with_the_stored_figures():
    removed = [Path("runs/leaderboard.csv"), *Path().glob("runs/tables/pinned/table.*")]
    for path in removed:
        path.unlink()
    command("report")
    assert all(path.stat().st_size for path in [*removed, Path("runs/report.html")])
    assert_outputs_kept(FOLDERS)
    assert_scores_kept(FOLDERS)
    assert_figures_shown("runs/leaderboard.csv", ["folder", "system", "n", "failed", "tau"])
    assert_figures_shown("runs/tables/pinned/table.csv", ["table", "system", "n"])
    marked = {row["folder"] for row in read_csv(removed[0]) if "published" in row["notes"]}
    assert marked == {folder.relative_to("runs").as_posix() for folder in PUBLISHED}


def test_the_ranking_keeps_to_the_chosen_metric():
    ranking = Path("runs/leaderboards/sample.csv")
    ranking.unlink()
    command("report")
    assert {metric_of(row["metric"]) for row in read_csv(ranking) if row["n"] == "6"} == {"sari"}


@pytest.mark.parametrize("name", COMMANDS)
def test_the_same_command_finds_its_folder_and_generates_nothing(name, monkeypatch):
    monkeypatch.setattr(critic, "REVISION", 1)  # A later one chooses anew, with its large models.
    if "system=paravmf" in COMMANDS[name]:  # A later revision has a folder of its own.
        monkeypatch.setattr(ZeroShot, "revision", 1)

    def fail(*_, **__):
        pytest.fail("What is stored was made again.")

    monkeypatch.setattr(critic, "soundness", fail)
    for folder in FOLDERS:
        kind = read_json(folder / "run.json")["identity"]["class"]
        monkeypatch.setattr(pkgutil.resolve_name(f"bench.systems:{kind}"), "generate", fail)
    Path("runs/leaderboard.csv").unlink()
    command(*COMMANDS[name])
    assert Path("runs/leaderboard.csv").is_file()
    assert run_folders("runs") == FOLDERS and not Path("runs/train").exists()
    assert_outputs_kept(FOLDERS)
    assert_scores_kept(FOLDERS)


def test_a_subword_model_starts_a_new_run_beside_its_stored_one():
    command(*COMMANDS["failed"])
    [new] = set(run_folders("runs")) - set(FOLDERS)
    assert read_json(new / "run.json")["identity"]["revision"] == 2
    assert_outputs_kept(FOLDERS)
    assert_scores_kept(FOLDERS)


@pytest.mark.parametrize(
    "arguments", [["published"], COMMANDS["experiment"]], ids=["all", "for an experiment"]
)
def test_published_rows_unpack_as_they_did(arguments):
    systems = ["pg_il", "rd", "theirs", "truncate"]
    shutil.rmtree("runs")
    command(*arguments)
    unpacked = [folder for folder in FOLDERS if folder.name.partition("-")[0] in systems]
    assert run_folders("runs") == unpacked and not Path("runs/train").exists()
    assert_outputs_kept(unpacked)
    assert_scores_kept(unpacked)
