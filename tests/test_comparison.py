"""Intervals, the paired test, and comparing stored rows."""

import csv
import shutil

import numpy as np
import pytest
import sacrebleu
from scipy import stats

from bench import BenchError, run
from bench.data import Sample
from bench.metrics import BLEU, SARI, WER, IoU, Metric, SelfBLEU
from bench.metrics.bootstrap import confidence_interval, paired_bootstrap, paired_bootstraps
from bench.report import RowPair, compare, diversity
from bench.report.aggregating import Mean
from bench.systems import Copy, Reference, Truncate
from support import ROOT, Pairs, Scripted, leaderboard


def test_the_interval_of_a_mean_is_the_normal_one():
    scores = np.random.default_rng(0).normal(40, 10, (400, 1))
    margin = 1.96 * scores.std() / 20
    expected = (scores.mean() - margin, scores.mean() + margin)
    assert confidence_interval(SARI(), scores) == pytest.approx(expected, abs=0.15 * margin)


@pytest.mark.parametrize("gap", [0, 0.1, -0.1, 0.3])
def test_the_paired_test_of_means_agrees_with_students(gap):
    rng = np.random.default_rng(1)
    a = rng.normal(40, 20, (400, 1))  # The examples differ far more than the systems.
    b = a + rng.normal(gap, 1, a.shape)
    ours, theirs = paired_bootstrap(SARI(), a, b), stats.ttest_rel(a[:, 0], b[:, 0])
    assert ours.p == pytest.approx(theirs.pvalue, abs=0.04)
    assert (ours.low, ours.high) == pytest.approx(tuple(theirs.confidence_interval()), abs=0.015)
    assert paired_bootstrap(SARI(), a, a).p == 1


def test_a_steady_gap_is_a_tie_only_if_rounding_could_make_it():
    a = np.random.default_rng(0).uniform(88, 98, (200, 1))
    assert paired_bootstrap(SARI(), a, a + 0.004).p == 1
    assert paired_bootstrap(SARI(), a, a + 0.04).p < 0.01


def test_p_is_corrected_for_the_number_of_metrics():
    rng, alarms = np.random.default_rng(0), {"p": 0, "p_alone": 0}
    for _ in range(200):  # No system is better, on any of eight metrics.
        found = paired_bootstraps({c: (Mean(), *rng.normal(size=(2, 100, 1))) for c in "abcdefgh"})
        for name in alarms:
            alarms[name] += min(getattr(each, name) for each in found.values()) < 0.05
    assert alarms["p"] <= 20 and alarms["p_alone"] >= 50


def test_compare_says_how_many_outputs_are_empty(cli, tmp_path):
    system, sources = Scripted(), [example.source for example in Sample().examples()]
    failing = dict(zip(sources[2::4], ["", "N/A", " ", ""], strict=False))
    system.ranked, system.script = False, lambda source: [failing.get(source, source)]
    for each in (system, Copy()):
        run(each, Sample(), metrics=["wer"], runs_dir=tmp_path / "runs")
    printed = cli("compare", "a=copy", "b=scripted", "limit=12", "output=p.csv").stdout
    [written] = csv.DictReader((tmp_path / "p.csv").read_text().splitlines())
    assert "3 empty of 12" in printed and (written["empty_a"], written["empty_b"]) == ("0", "3")


def test_a_resample_without_a_score_is_passed_over():
    rows = np.array([[30.0, 1, 0], [0, 0, 1]])
    assert confidence_interval(SelfBLEU(), rows) == (30, 30)


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    run(Copy(), Sample(), runs_dir=folder)
    run(Truncate(), Sample(), limit=20, runs_dir=folder)
    for seed in (0, 1):
        run(Scripted(), Sample(), seed=seed, runs_dir=folder)
    return folder


def test_rows_are_compared_on_the_examples_that_they_share(runs):
    pair, examples = RowPair(runs, "copy", "truncate"), Sample().examples()[:20]
    differences = compare(pair)
    bleu = sacrebleu.corpus_bleu(
        [e.source for e in examples], [[e.references[0] for e in examples]], lowercase=True
    )
    assert pair.n == 20 and differences["bleu"].a == pytest.approx(bleu.score)
    [stored] = (row for row in leaderboard(runs) if row["system"] == "truncate")
    assert all(d.b == pytest.approx(float(stored[c]), abs=1e-4) for c, d in differences.items())
    assert differences["iou"].p < 0.01 and differences["iou"].low > 0


def test_examples_pair_by_content_across_tasks(tmp_path):
    rows = [
        ["one two three", "one two"],
        ["four five six", "x"],
        ["four five six", "x"],
        ["7 8", "y"],
    ]
    run(Truncate(), Pairs(rows), metrics=[WER()], runs_dir=tmp_path)
    run(Copy(), Pairs([rows[3], ["other", "z"], rows[1]]), metrics=[WER()], runs_dir=tmp_path)
    pair = RowPair(tmp_path, "truncate", "copy")
    assert (pair.n, compare(pair)["wer"].a) == (2, pytest.approx((100 / 3 + 50) / 2))


def test_a_name_must_fit_one_row(runs):
    with pytest.raises(BenchError, match="fits several runs") as error:
        RowPair(runs, "scripted@30", "copy")
    address = str(error.value).rpartition(" ")[2].rstrip(".")
    assert RowPair(runs, address, "copy").a.system == "scripted@30"
    assert RowPair(runs, "scripted@30", "copy", seed=0, n=7).n == 7
    with pytest.raises(BenchError, match="Did you mean 'truncate'"):
        RowPair(runs, "copy", "trunkate")
    with pytest.raises(BenchError, match="only 20 examples"):
        RowPair(runs, "copy", "truncate", n=21)
    with pytest.raises(BenchError, match="not both scored on chrf"):
        compare(RowPair(runs, "copy", "truncate"), ["chrf"])


def test_a_name_that_fits_several_tasks_means_that_of_the_other_row(tmp_path):
    for task in (Sample(), Pairs([["one two three", "one two"]])):
        for system in (Truncate(), Reference()):
            run(system, task, metrics=[WER()], runs_dir=tmp_path)
    run(Copy(), Sample(), metrics=[WER()], runs_dir=tmp_path)
    assert RowPair(tmp_path, "truncate", "copy").a.identity.task == "sample"
    assert RowPair(tmp_path, "copy", "truncate").b.identity.task == "sample"
    with pytest.raises(BenchError, match="Set task="):
        RowPair(tmp_path, "truncate", "reference")


def test_different_variants_are_not_compared(tmp_path):
    revised = BLEU()
    revised.revision = 2
    run(Copy(), Sample(), metrics=[BLEU(), IoU()], runs_dir=tmp_path)
    run(Truncate(), Sample(), metrics=[revised, IoU()], runs_dir=tmp_path)
    assert list(compare(RowPair(tmp_path, "copy", "truncate"))) == ["iou"]


def test_rows_stored_by_the_first_release_compare(tmp_path):
    folder = shutil.copytree(ROOT / "tests/stored/format_1", tmp_path / "runs")
    row = RowPair(folder, "copy", "copy")
    stored = row.a.summary.metrics
    assert {c: d.a for c, d in compare(row).items()} == {c: stored[c].value for c in stored}


class Meaning(Metric):
    """Reads its score off the end of the output."""

    name = "bertscore_rescaled"

    def statistics(self, outputs, examples):
        return [float(output.split()[-1]) for output in outputs]


def test_diversity_counts_where_both_systems_keep_the_meaning(tmp_path):
    task = Pairs([["a 99", "a 86"], ["b c 90", "x c 90"], ["d 80", "y 99"], ["e 94", "z 94"]])
    for system in (Copy(), Reference()):
        metrics = [Meaning().against_source(), WER()]
        run(system, task, metrics=metrics, normalize=True, runs_dir=tmp_path)
    subsets = diversity(RowPair(tmp_path, "copy", "reference"), ["wer"])
    assert [(s.threshold, s.n) for s in subsets] == [(0.85, 3), (0.9, 2), (0.95, 0)]
    wer = [s.differences["wer"].b for s in subsets[:2]]
    assert wer == pytest.approx([(50 + 100 / 3 + 50) / 3, (100 / 3 + 50) / 2])
    assert not subsets[2].differences


def test_the_commands_print_and_write_their_tables(cli, runs, tmp_path):
    rows = [f"runs_dir={runs}", "a=scripted@45", "b=truncate", "task=sample", "seed=1"]
    assert "no scored" not in cli("compare", *rows, succeeds=False).stderr  # truncate has seed 0.
    rows[-1] = "seed=0"
    assert "on the 20 examples" in cli("compare", *rows, "metrics=[sari]", "output=p.csv").stdout
    [written] = csv.DictReader((tmp_path / "p.csv").read_text().splitlines())
    expected = compare(RowPair(runs, "scripted@45", "truncate", seed=0))["sari"]
    assert float(written["difference"]) == pytest.approx(expected.a - expected.b, abs=1e-3)
    assert "bertscore_rescaled_source" in cli("diversity", *rows, succeeds=False).stderr
    assert "0.95" in cli("diversity", *rows, "meaning=iou", "metrics=[wer]").stdout


def test_self_bleu_needs_a_system_that_ranks(tmp_path):
    with pytest.raises(BenchError, match="'copy' gives one"):
        run(Copy(), Sample(), metrics=[SelfBLEU()], runs_dir=tmp_path)
    [row, *_] = run(Scripted(), Pairs([["a b c d"]]), metrics=[SelfBLEU()], runs_dir=tmp_path).rows
    expected = sacrebleu.sentence_bleu("a b c d", ["d c b a"]).score
    assert row.scores["self_bleu"].value == pytest.approx(expected)


def test_a_handful_of_examples_gets_no_p_value(runs):
    few, enough = (compare(RowPair(runs, "copy", "truncate", n=n))["iou"] for n in (9, 10))
    assert few.a == 100 and np.isnan([few.p, few.low, few.high]).all() and enough.p < 0.01


def test_a_corpus_metric_can_be_the_measure_of_meaning(runs):
    subsets = diversity(RowPair(runs, "copy", "copy"), ["wer"], [0, 0.01], meaning="novelty")
    assert [subset.n for subset in subsets] == [50, 0]


def test_normalize_reaches_the_selection_and_keeps_its_own_rows(tmp_path):
    task, system = Pairs([["L'homme qu'il a vu n'est pas l'ami d'Anne."]]), Scripted()
    task.lang, copy = "fr", "l' homme qu' il a vu n' est pas l' ami d' anne ."
    system.script = lambda source: [copy, "Anne ne le connaît pas."]
    options = {"metrics": [WER()], "selections": [45], "runs_dir": tmp_path}
    chosen = [
        run(system, task, normalize=flag, **options).rows[0].outputs for flag in (False, True)
    ]
    assert chosen == [[copy], ["Anne ne le connaît pas."]]
    assert [row["settings"] for row in leaderboard(tmp_path)] == ["normalize=False", ""]


def test_a_row_that_lacks_a_metric_points_to_its_twin(tmp_path):
    task, options = Pairs([["a b c", "a b d"]]), {"selections": [45], "runs_dir": tmp_path}
    run(Scripted(), task, metrics=[IoU()], normalize=False, **options)
    run(Scripted(), task, metrics=[WER()], normalize=True, **options)
    run(Copy(), task, metrics=[WER()], normalize=True, runs_dir=tmp_path)
    [folder] = tmp_path.glob("*/scripted-*")
    with pytest.raises(BenchError, match=rf"name \S+/{folder.name}@45 for"):
        compare(RowPair(tmp_path, f"{folder}@45+raw", "copy"), ["wer"])
    for name in (f"{folder}@45", f"{folder}@45+normalize", "scripted@45"):
        assert compare(RowPair(tmp_path, name, "copy"), ["wer"])
