import shutil
from dataclasses import dataclass

from bench import run
from bench.data import Sample
from bench.metrics import BLEU, SARI, Metric
from bench.report import rebuild_leaderboard
from bench.systems import Copy
from support import Scripted, leaderboard


def test_columns_and_rows(tmp_path):
    result = run(Scripted(), Sample(), metrics=[SARI()], selections=["top", 100], runs_dir=tmp_path)
    novel, top = leaderboard(tmp_path)[::-1]
    assert ",".join(top) == (
        "task,split,lang,system,seed,n,failed,settings,tau,flag,folder,sari,sari_low,sari_high,notes"
    )
    assert list(top.values())[:7] == ["sample", "test", "en", "scripted@top", "0", "50", "0"]
    assert (top["tau"], top["flag"]) == ("", "")
    assert (novel["tau"], novel["flag"]) == ("0.00", "novelty not reached")
    assert tmp_path / top["folder"] == result.folder
    assert top["sari"] == f"{result.rows[0].scores['sari'].value:.4f}"
    assert float(top["sari_low"]) < float(top["sari"]) < float(top["sari_high"])


def test_settings_say_what_tells_two_rows_apart(tmp_path):
    for system in (Scripted(1), Scripted(2), Copy()):
        run(system, Sample(), metrics=[], selections=["top"], runs_dir=tmp_path)
    labels = sorted(row["settings"] for row in leaderboard(tmp_path))
    assert labels == ["", "setting=1", "setting=2"]


def test_variants_of_a_metric_never_share_a_column(tmp_path):
    revised = BLEU()
    revised.revision = 2
    run(Copy(), Sample(), metrics=[BLEU(), BLEU(lowercase=True)], runs_dir=tmp_path)
    run(Copy(), Sample(), metrics=[revised], seed=1, runs_dir=tmp_path)
    old, new = (
        {column for column, cell in row.items() if column.startswith("bleu") and cell}
        for row in leaderboard(tmp_path)
    )
    assert (len(old), len(new)) == (6, 3)
    assert "bleu@lowercase=True" in old and "bleu" in new and not old & new


def test_it_is_rebuilt_from_the_folders_that_can_be_read(tmp_path, caplog):
    folders = [run(Copy(), Sample(), seed=seed, runs_dir=tmp_path).folder for seed in range(3)]
    shutil.rmtree(folders[0])
    (folders[1] / "scores/n50.json").write_text("{")
    rebuild_leaderboard(tmp_path)
    assert [row["seed"] for row in leaderboard(tmp_path)] == ["2"]
    assert f"Left out of the leaderboard: {folders[1]}" in caplog.text


def test_a_name_stays_text_in_a_spreadsheet_and_a_path(tmp_path):
    system = Copy()
    system.name = '=HYPERLINK("../../x")'
    assert run(system, Sample(), runs_dir=tmp_path).folder.parent == tmp_path / "sample"
    assert leaderboard(tmp_path)[0]["system"] == "'" + system.name


def test_a_setting_with_no_default_is_always_in_the_column(tmp_path):
    @dataclass
    class Constant(Metric):
        value: int

        def statistics(self, outputs, examples):
            return [self.value] * len(outputs)

    for value in (5, 9):
        run(Copy(), Sample(), metrics=[Constant(value)], runs_dir=tmp_path)
    [row] = leaderboard(tmp_path)
    assert (row["constant@value=5"], row["constant@value=9"]) == ("5.0000", "9.0000")
