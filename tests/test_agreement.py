"""Metrics against people's judgements of paraphrases. The judgements written here are made up."""

import json

import numpy as np
import pytest
from scipy import stats

from bench import BenchError
from bench.data.judgements import (
    AUC,
    CHOICE,
    MATTHEWS,
    REPORT,
    SETS,
    SPEARMAN,
    TUNE,
    Rated,
    read_set,
    sample,
)
from bench.metrics import SARI, WER, ChrF, Fluency, Metric, SelfBLEU
from bench.metrics.bootstrap import middle
from bench.report.agreement import agree, can_score, people
from support import read_csv


class Number(Metric):
    """The output is its own score."""

    name = "number"
    needs_references = False

    def statistics(self, outputs, examples):
        return list(map(float, outputs))


def rated(scores, ratings):
    pairs = enumerate(zip(scores, ratings, strict=True))
    return [Rated(f"source {i}", (str(score),), (float(rating),)) for i, (score, rating) in pairs]


@pytest.mark.parametrize("seed", range(3))
def test_the_measures_are_scipys(seed):
    rng = np.random.default_rng(seed)
    scores = 10 * rng.integers(11, size=60)  # With ties.
    ratings = (scores + 10 * rng.integers(11, size=60)) / 200
    labels = (ratings > 0.5).astype(int)

    def found(given, measure):
        return agree(Number(), rated(scores, given), measure).value / 100

    assert found(ratings, SPEARMAN) == pytest.approx(stats.spearmanr(scores, ratings).statistic)
    good, bad = scores[labels == 1], scores[labels == 0]
    u = stats.mannwhitneyu(good, bad).statistic
    assert found(labels, AUC) == pytest.approx(u / (len(good) * len(bad)))
    (tn, fn), (fp, tp) = stats.contingency.crosstab(scores >= 50, labels).count
    spread = np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))
    assert found(labels, MATTHEWS) == pytest.approx((tp * tn - fp * fn) / spread)


def test_a_choice_follows_the_majority_and_a_tie_counts_half():
    cases = [(("2", "1"), (1, 1, 0)), (("1", "2"), (0, 0, 0)), (("1", "2"), (1, 0, 1))]
    rows = [Rated(str(i), *case) for i, case in enumerate([*cases, (("3", "3.0"), (1, 1, 1))])]
    assert agree(Number(), rows, CHOICE).value == 100 * 2.5 / 4
    # Of the eight people whose two colleagues agree, the two who were outvoted do not.
    assert people(rows, CHOICE).value == 100 * 6 / 8
    assert people(rated([1, 2], [0, 1]), AUC) is None


def test_closer_to_the_source_is_better_whichever_way_a_metric_points():
    rows = [Rated(f"a b c {i}", (f"a b x {i}", "x y z"), (1, 1, 1)) for i in range(5)]
    assert [agree(metric, rows, CHOICE).value for metric in (ChrF(), WER())] == [100, 100]


def test_repeating_a_sources_outputs_does_not_narrow_the_interval():
    rng = np.random.default_rng(0)
    rows = rated(rng.random(40), rng.random(40))
    once, thrice = (middle(agree(Number(), rows * n, SPEARMAN).resampled) for n in (1, 3))
    assert once == pytest.approx(thrice)
    assert once[1] - once[0] > 40


def test_a_metric_is_scored_only_where_it_has_what_it_needs():
    paired, alone = [Rated("a", ("b",), (1,))], [Rated("", ("b",), (1,))]
    metrics = (ChrF(), Fluency(), SARI(), SelfBLEU())
    assert [can_score(metric, paired) for metric in metrics] == [True, True, False, False]
    assert [can_score(metric, alone) for metric in metrics] == [False, True, False, False]


def test_a_smaller_sample_is_part_of_a_larger_one():
    rows = rated(range(50), range(50))
    assert sample(rows, 10) == sample(rows[::-1], 20)[:10] != rows[:10]


@pytest.fixture
def data(tmp_path):
    (folder := tmp_path / "data/judgements/hrqvae_meaning").mkdir(parents=True)
    with (folder / "pairs.jsonl").open("w") as file:
        for i in range(12):
            texts = {"source": f"a b c {i}", "output_a": f"a b x {i}", "output_b": f"x y {i}"}
            votes = {"votes_a": 3 * (i < 9), "votes_b": 3 * (i >= 9)}
            print(json.dumps(texts | votes | {"dataset": "qqp" if i < 6 else "wa"}), file=file)
        print(json.dumps(texts | votes | {"dataset": "wa", "output_b": "A b c 11."}), file=file)
    return tmp_path / "data"


def test_the_experiment_tabulates_what_is_at_hand_and_names_what_is_not(cli, data, tmp_path):
    arguments = ("sets=[choices,choices_quora,twitter]", "metrics=[chrf,sari]", f"data_dir={data}")
    shown = cli("experiment=metric_agreement", *arguments).stdout
    lines = {r["system"]: r for r in read_csv(tmp_path / "runs/tables/metric_agreement/table.csv")}
    assert [float(lines["chrf"][name]) for name in ("choices", "choices_quora")] == [75, 100]
    assert (lines["sari"]["choices"], float(lines["people"]["choices"])) == ("", 100)
    assert "twitter is left out" in shown
    assert "n = 12" in shown


@pytest.mark.parametrize(
    ("argument", "message"),
    [("sets=[pawz]", "paws"), ("split=test", "tune"), ("sets=[twitter]", "None of the sets")],
)
def test_bad_settings_are_refused(cli, data, argument, message):
    arguments = ("correlate", "sets=[choices]", argument, f"data_dir={data}")
    assert message in cli(*arguments, succeeds=False).stderr


def test_an_edited_or_misshapen_file_is_refused(data):
    (data / "judgements/paws_wiki").mkdir()
    (data / "judgements/paws_wiki/test.tsv").write_text("id\tsentence1\tsentence2\tlabel\n")
    with pytest.raises(BenchError, match="cut short or edited"):
        read_set("paws", REPORT, data)
    (data / "judgements/hrqvae_meaning/pairs.jsonl").write_text('{"source": "a"}\n{}\n')
    with pytest.raises(BenchError, match="line 1: `dataset` is missing"):
        read_set("choices", REPORT, data)


def test_the_sets_have_their_published_sizes_and_their_splits_are_apart(shared_data):
    sets = {(n, s): read_set(n, s, shared_data) for n in SETS for s in (TUNE, REPORT)}
    sizes = {"paws": 8000, "mrpc": 1725, "stsb": 1379, "twitter": 6444, "cola": 1043}
    assert {name: len(sets[name, REPORT]) for name in sizes} == sizes
    assert sum(row.rating for row in sets["paws", REPORT]) == 3536
    tuned, reported = ({row.source for row in sets["parabank", s]} for s in (TUNE, REPORT))
    assert len(tuned) > 190 and not tuned & reported
    assert people(sets["choices_quora", REPORT], CHOICE).value == pytest.approx(83, abs=3)
