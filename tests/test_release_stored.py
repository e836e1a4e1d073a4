"""What users stored with a release opens, whole. See `stored/<commit>/README.md`."""

import importlib
import json
import pkgutil
import re
import shutil
from copy import deepcopy
from pathlib import Path

import pytest
import yaml

import bench.systems
from bench.core.component import Versioned
from bench.core.stored import plain
from bench.metrics.names import metric_of
from bench.store.first_rules import todays_column
from bench.store.folder import RunFolder
from bench.store.revisions import are_small_changes
from releases import (
    RELEASES,
    assert_kept,
    assert_rows_kept,
    cases,
    command,
    observe_metric,
    observe_system,
    read_csv,
    read_json,
    read_records,
    run_folders,
)

REBUILT = {("paravmf_plus", 1)}  # Revisions whose method was replaced on purpose.
PAID_FOR_NOTHING = ("sari", "sari_easse", "ibleu", "iou", "wer", "pted", "bleurt", "reflective")

CODE_HASH = Versioned.code_hash

each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)


@pytest.fixture(autouse=True)
def _in_a_copy(release, tmp_path, monkeypatch):
    """The fixtures name each other by relative paths, and opening a folder writes to it."""
    monkeypatch.chdir(shutil.copytree(release, tmp_path / "copy"))
    monkeypatch.syspath_prepend(tmp_path / "copy")


@pytest.fixture(autouse=True)
def _without_code_hashes(monkeypatch):
    """The changelog's step for going on with what a user's own classes have stored."""
    monkeypatch.setattr(Versioned, "code_hash", None)


def assert_runs_kept(release, renewed=False):
    """The copy's `runs` holds the same folders, with all that they held."""
    assert run_folders("runs") == [p.relative_to(release) for p in run_folders(release / "runs")]
    for new in run_folders("runs"):
        old = release / new
        assert_kept(read_records(old), read_records(new), f"{new}", tolerance=0)
        assert_kept(read_json(old / "run.json"), read_json(new / "run.json"), f"{new}")
        assert_scores_kept(RunFolder(old), RunFolder(new))
        before, after = (read_json(folder / "status.json") for folder in (old, new))
        assert (after["state"], after["generated"]) == ("finished", before["generated"])
        assert yaml.safe_load((new / "config.yaml").read_bytes())["system"]
    assert_tables_kept(release, renewed)


def assert_scores_kept(old, new):
    """Only a row with an empty output has old scores here, and its command may renew those."""
    for key, summary in old.all_scores():
        renewable = summary.old_columns
        assert summary.empty or not renewable
        for read in (RunFolder.read_scores, RunFolder.read_statistics):
            before, after = (plain(read(each, summary.n)[key]) for each in (old, new))
            assert before["metrics"].keys() <= after["metrics"].keys()
            before["metrics"] = {
                c: each for c, each in before["metrics"].items() if c not in renewable
            }
            before.pop("old", None)
            assert_kept(before, after, f"{new.path}/{read.__name__}")


def assert_tables_kept(release, renewed=False):
    for path in [release / "runs/leaderboard.csv", *release.glob("runs/tables/*/table.csv")]:
        if path.read_bytes() == path.relative_to(release).read_bytes():
            continue  # A run rebuilds the leaderboard, and leaves the tables as they are.
        old_rows = [row for row in read_csv(path) if not (renewed and "empty" in row["notes"])]
        new_rows = read_csv(path.relative_to(release))
        assert_rows_kept([as_named_today(row) for row in old_rows], list(map(with_old, new_rows)))


def as_named_today(row):
    """A row of a CSV file. Who is best may change, since old scores no longer take part."""
    named = {}
    for heading, cell in row.items():
        column, end = re.fullmatch(r"(.*?)(_low|_high|_sd|_best|)", heading).groups()
        is_papers_own = row.get("kind") == "paper" and "@" not in column
        if cell and end != "_best":
            named[heading if is_papers_own else todays_column(column) + end] = cell
    if row.get("tau"):
        named["settings"] = "" if row["settings"] else "normalize=False"
    return named


def with_old(row):
    return row | {heading.replace("@old", ""): cell for heading, cell in row.items() if cell}


def rescore():
    """`mine` has an empty output, so some of its scores compare with none until it is rescored."""
    command("report", "--config-dir", "conf", "rescore=true", "device=cpu")


def remove_tables():
    paths = [Path("runs/leaderboard.csv"), *Path().glob("runs/tables/*/table.*")]
    for path in paths:
        path.unlink()
    return paths


@each_release
def test_the_leaderboard_and_the_planned_tables_rebuild(release):
    removed = remove_tables()
    command("report", "--config-dir", "conf")
    assert all(path.stat().st_size for path in [*removed, Path("runs/report.html")])
    assert_runs_kept(release)


@pytest.mark.parametrize(("release", "pin"), cases("reruns"))
def test_the_same_command_finds_its_folder_and_generates_nothing(release, pin, monkeypatch):
    monkeypatch.setattr(bench.systems.ZeroShot, "revision", 1)  # A later one has its own folder.
    Path("runs/leaderboard.csv").unlink()
    command(*pin)
    assert_runs_kept(release, renewed=not {"experiment=pinned", "system.name=mine"}.isdisjoint(pin))


@pytest.mark.parametrize(
    ("release", "pin"), [c for c in cases("reruns") if "experiment=pinned" in c.values[1]]
)
def test_a_users_system_starts_a_new_run_beside_its_stored_one(release, pin, monkeypatch):
    monkeypatch.setattr(Versioned, "code_hash", CODE_HASH)
    before = set(run_folders("runs"))
    command(*pin)
    rows = [row for row in read_csv("runs/leaderboard.csv") if row["system"] == "shout"]
    assert len(rows) == 4  # Of two seeds.
    for row in rows:
        assert ("outdated" in row["notes"]) == (Path("runs", row["folder"]) in before)


@pytest.mark.parametrize(("release", "pin"), cases("comparisons"))
def test_stored_rows_compare(release, pin):
    rescore()
    command(*pin["arguments"], "output=comparison.csv")
    rows = [
        row
        | {
            "metric": todays_column(row["metric"]),
            "row_a": re.sub(r"@\d+$", r"\g<0>+raw", row["row_a"]),
        }
        for row in pin["rows"]
    ]
    for row in rows:
        row["p_alone"] = row.pop("p")
        if metric_of(row["metric"]) in PAID_FOR_NOTHING:
            for figure in ("a", "difference", "low", "high", "p_alone"):
                del row[figure]
    assert_rows_kept(rows, read_csv("comparison.csv"))


@each_release
@pytest.mark.parametrize("sheets", ["all, anew", "one, again"])
def test_ratings_import(release, sheets):
    remove_tables()
    studies = sorted(Path().glob("runs/human/*"))
    assert studies
    for study in studies:
        (study / "rates.json").unlink()
        if sheets == "all, anew":
            (study / "ratings.json").unlink()
        else:  # The other rater's answers must then come from the stored ratings.
            max(p for p in study.glob("sheets/*") if p.stem != "instructions").unlink()
        command("human", "import", f"study={study.name}")
        for name in ("key.json", "ratings.json", "rates.json"):
            assert_kept(read_json(release / study / name), read_json(study / name), name)
    assert_tables_kept(release)


def without_nuclei(run):
    """A beam search takes no nucleus, so none is fitted for it any more."""
    run = deepcopy(run)
    for record in run["records"]:
        for side in ("left", "right"):
            del record["details"][side]["top_p"]
    return run


@pytest.mark.parametrize(("release", "pin"), cases("systems"))
def test_a_system_has_its_hash_and_its_outputs(release, pin, monkeypatch):
    """But for its revision, after a small change that these examples do not meet."""
    name, revision = pin["run"]["identity"]["class"], pin["run"]["identity"]["revision"]
    kind = getattr(bench.systems, name, None)
    if kind and are_small_changes(name, revision, kind.revision):
        monkeypatch.setattr(kind, "revision", revision)
    monkeypatch.setattr("bench.selection.critic.soundness", lambda pairs, _: [0] * len(pairs))
    old, new = pin["run"], observe_system(pin["arguments"])
    was, now = old["identity"], new["identity"]["revision"]
    if name == "ReflectivePlus" and was["settings"]["beam"]:
        old = without_nuclei(old)
    if (was["system"], was["revision"]) not in REBUILT:
        assert_kept(old, new, tolerance=0.01)
        return
    # It opens the same checkpoint, but never adds to a stored run.
    assert new["folder"] != old["folder"]
    settings = {key: was["settings"][key] for key in ("checkpoint", "lang")}
    assert_kept(was | {"revision": now, "settings": settings}, new["identity"])
    for before, after in zip(old["records"], new["records"], strict=True):
        assert after["error"] is before["error"] is None
        assert after["candidates"]


@pytest.mark.parametrize(("release", "pin"), cases("metrics"))
def test_a_metric_has_its_column_variant_signature_and_statistics(release, pin):
    old, new = pin["metric"], observe_metric(*pin["arguments"])
    assert new["variant"] == old["variant"] + "|rules:2"
    assert_kept(old["signature"], new["signature"], "/signature")
    assert re.sub(r"[@+]normalize=\w+$|normalize=False\+", "", new["column"]) == old[
        "column"
    ].removesuffix("@normalize=True")
    if "statistics" in old:  # The last output is empty, and now scores its worst.
        assert_kept(old["statistics"][:-1], new["statistics"][:-1])


@pytest.mark.parametrize(("release", "pin"), cases("programs"))
def test_a_users_program_gets_the_same_results(release, pin):
    rescore()
    results = importlib.import_module(f"user_{release.name}").main()
    # Its new runs are normalised now, and the stored scores that it compares are marked as raw.
    new = json.loads(json.dumps(results).replace("@normalize=False", ""))
    rows = [row | {"scores": {column: {} for column in row["scores"]}} for row in pin["rows"]]
    assert_kept(pin | {"rows": rows}, new)


@pytest.mark.parametrize(("release", "pin"), cases("half_done_runs"))
def test_a_half_done_run_ends_as_an_unbroken_one(release, pin, monkeypatch):
    root = Path("half_done", pin["name"])
    stored = {
        json.loads(line)["index"]: line
        for path in root.rglob("candidates.jsonl")
        for line in path.read_bytes().splitlines(keepends=True)
        if line.endswith(b"\n")
    }
    command(*pin["arguments"], "runs_dir=new")
    kind, asked = pkgutil.resolve_name(pin["class"]), []
    generate = kind.generate

    def spy(self, examples, seed):
        asked.extend(example.id for example in examples)
        return generate(self, examples, seed)

    monkeypatch.setattr(kind, "generate", spy)
    command(*pin["arguments"], *pin["shard"], f"runs_dir={root}")
    assert stored and asked == pin["left"]
    [resumed], [unbroken] = run_folders(root), run_folders("new")
    # The stored lines come from another machine, whose last digits may differ from this one's.
    lines = (unbroken / "candidates.jsonl").read_bytes().splitlines(keepends=True)
    expected = b"".join(stored.get(index, line) for index, line in enumerate(lines))
    assert (resumed / "candidates.jsonl").read_bytes() == expected
    assert_kept(read_records(resumed), read_records(unbroken), tolerance=0.01)
    assert_rows_kept(read_csv("new/leaderboard.csv"), read_csv(root / "leaderboard.csv"))
    assert read_json(resumed / "status.json")["state"] == "finished"


@pytest.mark.parametrize(("release", "pin"), cases("trainings"))
def test_a_half_done_training_ends_as_an_unbroken_one(release, pin):
    from torch.optim.optimizer import register_optimizer_step_post_hook

    root, steps = Path("half_done", pin["name"]), []
    weights, folders = root / pin["weights"], set(root.glob("train/*"))
    with register_optimizer_step_post_hook(lambda *_: steps.append(1)):
        printed = command(*pin["arguments"], f"runs_dir={root}")
    assert Path(printed.strip()) == weights.parent and set(root.glob("train/*")) == folders
    assert len(steps) == pin["steps_left"]  # Starting over would give the same weights.
    assert set(pin["files"]) <= {path.name for path in weights.parent.iterdir()}
    assert_same_weights(f"trained/{pin['name']}.safetensors", weights)

    shutil.rmtree(weights.parents[1])  # Prepared data stays: its bytes depend on the machine.
    command(*pin["arguments"], f"runs_dir={root}")
    assert_same_weights(f"trained/{pin['name']}.safetensors", weights)


def assert_same_weights(*paths):
    import torch
    from safetensors.torch import load_file

    old, new = map(load_file, paths)
    close = [torch.isclose(new[k].float(), v.float(), 2e-3, 1e-4).flatten() for k, v in old.items()]
    # Not all: where the true gradient is zero, as for a key's bias, Adam magnifies rounding.
    assert torch.cat(close).float().mean() > 0.98
