"""TERp, against its authors' values and a plain slow implementation."""

import gzip
import os
import re
from functools import cache
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bench import BenchError
from bench.data import Example
from bench.metrics import TERp, TERpMeteor
from bench.metrics.terp.alignment import EXTRA, MISSING, SHIFT, SUBSTITUTION, Aligner
from bench.metrics.terp.words import are_alike, tokenize

AUTHORS_COSTS = [3.890, 9.856, 10.810, 9.080, 3.113, 15.047, 11.413, 8.733, 19.194]
AUTHORS_LENGTHS = [12, 32, 14, 13, 16, 20, 26, 15, 40]
PHRASES = {("x", "y"): {("z",): 0.3}, ("w",): {("y", "x"): 0.1}}
texts = st.lists(st.sampled_from("wxyz"), max_size=6).map(tuple)


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "table.txt.gz"
    path.write_bytes(gzip.compress(b"0.01 <p>zig zag</p> <p>blip</p>\n0 <p>zog</p> <p>blop</p>\n"))
    return path


def cost(metric, output, *references):
    return metric.measure([output], [Example("0", "", references)])[0, 0]


def plain_distance(output, reference):
    @cache
    def rest(ours, theirs):
        if not ours or not theirs:
            return len(ours) * EXTRA + len(theirs) * MISSING
        by_table = [
            price + rest(ours[len(a) :], theirs[len(b) :])
            for a, matches in PHRASES.items()
            for b, price in matches.items()
            if ours[: len(a)] == a and theirs[: len(b)] == b
        ]
        diagonal = (ours[0] != theirs[0]) * SUBSTITUTION + rest(ours[1:], theirs[1:])
        return min(
            diagonal, EXTRA + rest(ours[1:], theirs), MISSING + rest(ours, theirs[1:]), *by_table
        )

    return rest(output, reference)


def plain_best(output, reference, shifts):
    """The lowest cost with up to so many shifts of any span to any place."""
    best, reached = plain_distance(output, reference), {output}
    for count in range(1, shifts + 1):
        reached = {
            rest[:cut] + words[start:end] + rest[cut:]
            for words in reached
            for start in range(len(words))
            for end in range(start + 1, len(words) + 1)
            for rest in [words[:start] + words[end:]]
            for cut in range(len(rest) + 1)
        }
        best = min([best, *(count * SHIFT + plain_distance(each, reference) for each in reached)])
    return best


def test_the_authors_nine_values():
    folder = Path(os.environ.get("TERP_HOME", "terp")) / "test"
    if not folder.is_dir():
        pytest.skip("needs a clone of github.com/snover/terp in $TERP_HOME")
    text = (folder / "correct_output/terpa.simple.pra").read_text("utf-8", "replace")
    pairs = re.findall(
        r"(?s)Original Reference: (.*?)\nOriginal Hypothesis: (.*?)\nReference", text
    )
    outputs, examples = [o for _, o in pairs], [Example("0", "", [r]) for r, _ in pairs]
    metric = TERp(folder / "sample.pt.txt")
    rows = metric.measure(outputs, examples)
    assert list(rows[:, 0]) == pytest.approx(AUTHORS_COSTS, abs=6e-4)
    assert list(rows[:, 1]) == AUTHORS_LENGTHS
    assert metric.score(outputs, examples) == pytest.approx(48.4760, abs=1e-4)


@given(texts, texts)
def test_the_edit_distance_is_the_plain_one(output, reference):
    found = Aligner(reference, str.__eq__, PHRASES).align(output).cost
    assert found == pytest.approx(plain_distance(output, reference))


@given(texts.map(lambda words: words[:5]), texts)
def test_greedy_shifts_lie_between_none_and_the_best(output, reference):
    found = Aligner(reference, str.__eq__, PHRASES).cost(output)
    assert (
        plain_best(output, reference, 4) - 1e-9 <= found <= plain_distance(output, reference) + 1e-9
    )


@given(st.data())
def test_a_moved_span_costs_one_shift(data):
    reference = tuple("bcdefgh")
    i, j, k = sorted(data.draw(st.sets(st.integers(0, 7), min_size=3, max_size=3)))
    output = reference[:i] + reference[j:k] + reference[i:j] + reference[k:]
    assert Aligner(reference, str.__eq__, {}).cost(output) == pytest.approx(SHIFT)


def test_each_kind_of_edit(table):
    metric = TERp(table)
    assert cost(metric, "The children RAN", "the kids running") == 0
    assert cost(metric, "cats feed", "feed cats") == pytest.approx(SHIFT)
    assert cost(metric, "of the", "the of") == pytest.approx(EXTRA + MISSING)  # Stop words stay.
    assert cost(metric, "blop", "zog") == pytest.approx(SUBSTITUTION)  # An entry of 0 is unused.
    factor = 2 * 0.1469465038 - 0.01 * 0.0784370591 + 0.1770857730
    assert cost(metric, "blip", "zig zag") == pytest.approx(
        (SUBSTITUTION + MISSING) * factor - 0.2306579294
    )
    assert cost(metric, "zig zag", "blip") == pytest.approx(SUBSTITUTION + EXTRA)  # One direction.


def test_the_best_reference_counts_over_the_mean_length_and_only_a_sentence_is_capped(table):
    metric, examples = TERp(table), [Example("0", "", ["q", "q r s"])]
    assert metric.score(["q r"], examples) == pytest.approx(100 * EXTRA / 2)
    assert metric.score(["j"], [Example("0", "", ["q"])]) == pytest.approx(100 * SUBSTITUTION)
    assert metric.segment_scores(["j"], [Example("0", "", ["q"])]) == [100]
    long = metric.measure(["q " * 101], examples).sum(0)
    assert metric.remarks(long) == {"cut to 100 words": 1}


def test_words():
    assert (
        " ".join(tokenize("The U.S. team's 3-point lead (1,000), won."))
        == "the u.s. team 's 3 - point lead ( 1,000 ) , won ."
    )
    assert are_alike("geese", "goose") and are_alike("cars", "automobile")
    assert not are_alike("car", "cart")


def test_the_table_counts_by_its_content_and_a_bad_one_is_named(table, tmp_path):
    (copy := tmp_path / "copy.gz").write_bytes(table.read_bytes())
    assert TERp(copy).variant == TERp(table).variant and TERp(copy).column == "terp"
    copy.write_text("zig\tzag\n")
    assert TERp(copy).variant != TERp(table).variant
    for path, message in [(None, "github.com/snover"), (copy, "line 1"), ("gone", "No such file")]:
        with pytest.raises(BenchError, match=message):
            cost(TERp(path), "a", "b")


@pytest.mark.large
def test_meteors_table_forgives_a_paraphrase(table):
    pair = "the king died", "the king passed away"
    assert cost(TERpMeteor(), *pair) < cost(TERp(table), *pair)
