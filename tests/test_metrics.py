import json

import numpy as np
import pytest
import sacrebleu
from hypothesis import given
from hypothesis import strategies as st

from bench import BenchError
from bench.data import Example
from bench.metrics import BLEU, BLEU2, SARI, Novelty
from bench.metrics.bootstrap import confidence_interval
from support import ROOT

ORACLES = json.loads((ROOT / "tests/oracles/metrics.json").read_bytes())
CASES = {case["id"]: case for case in ORACLES["cases"]}

words = st.sampled_from(["the", "The", "bus", "is", "late", "café", "?", "it's"])
sentences = st.lists(words, min_size=1, max_size=8).map(" ".join)


def example(case, references=None):
    return Example(case["id"], case["source"], case["references"][:references])


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_sari_matches_the_original_script(case):
    score = SARI().score([case["hypothesis"]], [example(case)])
    assert score == pytest.approx(case["expected"]["sari_xu"], abs=1e-4)


@pytest.mark.parametrize("corpus", ORACLES["corpora"], ids=lambda corpus: corpus["id"])
@pytest.mark.parametrize(
    ("metric", "key"),
    [
        (SARI(), "sari_xu"),
        (BLEU(), "bleu"),
        (BLEU(lowercase=True), "bleu_lowercase"),
        (BLEU2(), "bleu2_lowercase"),
    ],
)
def test_corpus_scores_match_the_oracles(corpus, metric, key):
    cases = [CASES[name] for name in corpus["case_ids"]]
    examples = [example(case, corpus["max_references"]) for case in cases]
    score = metric.score([case["hypothesis"] for case in cases], examples)
    assert score == pytest.approx(corpus["expected"][key], abs=1e-4)


@given(st.lists(st.tuples(sentences, sentences | st.just(""), sentences), min_size=1, max_size=6))
def test_summed_statistics_give_sacrebleus_corpus_scores(triples):
    sources, outputs, references = map(list, zip(*triples, strict=True))
    examples = [Example(i, source, [wanted]) for i, (source, _, wanted) in enumerate(triples)]
    bleu = sacrebleu.corpus_bleu(outputs, [references]).score
    assert BLEU().score(outputs, examples) == pytest.approx(bleu)
    bleu2 = sacrebleu.BLEU(lowercase=True, max_ngram_order=2, effective_order=True)
    novelty = 100 - bleu2.corpus_score(outputs, [sources]).score
    assert Novelty().score(outputs, examples) == pytest.approx(novelty, abs=1e-6)


@given(sentences)
def test_a_copy_of_any_length_has_no_novelty(source):
    assert Novelty().score([source.upper()], [Example(0, source)]) == 0


def test_sari_does_not_pay_for_copying():
    late = Example(0, "the bus is very late", ["the coach is delayed"])
    assert SARI().score([late.source], [late]) == pytest.approx(4.8, abs=0.05)


def test_references_are_taken_by_example():
    outputs = ["the bus is late today", "my tea went cold again"]
    references = [["the bus is late today"], ["nothing in common here at all"]]
    examples = [Example(i, "source", each) for i, each in enumerate(references)]
    assert BLEU().score(outputs, examples) == pytest.approx(45.2, abs=0.05)


def test_as_many_references_as_examples_are_not_transposed():
    first, second = "the bus is late today", "my tea went cold again"
    examples = [Example(0, "source", ["no", first]), Example(1, "source", [second, "no"])]
    swapped = [Example(0, "source", ["no", second]), Example(1, "source", [first, "no"])]
    assert BLEU().score([first, second], examples) == 100
    assert BLEU().score([first, second], swapped) == 0


def test_bleu_counts_words_and_not_characters():
    cats = Example(0, "source", ["the cats were sleeping"])
    assert BLEU().score(["these cat are sleepy"], [cats]) == 0


@pytest.mark.parametrize(
    ("outputs", "references", "message"),
    [
        (["a", "b"], ["a"], "2 outputs for 1"),
        ("a", ["a"], "one string"),
        (["a"], [], "needs references"),
        (["a"], "a", "a list of references"),
    ],
)
def test_inputs_that_do_not_line_up_are_refused(outputs, references, message):
    with pytest.raises(BenchError, match=message):
        BLEU().score(outputs, [Example(0, "source", references)])


def test_other_settings_get_another_column_and_signature():
    usual, lower = BLEU(), BLEU(lowercase=True)
    assert (usual.column, lower.column) == ("bleu", "bleu@lowercase=True")
    assert usual.signature != lower.signature
    assert f"sacrebleu:{sacrebleu.__version__}" in usual.signature


def test_the_interval_of_a_mean_is_the_normal_one():
    scores = np.random.default_rng(0).normal(40, 10, (400, 1))
    margin = 1.96 * scores.std() / 20
    expected = (scores.mean() - margin, scores.mean() + margin)
    assert confidence_interval(SARI(), scores) == pytest.approx(expected, abs=0.15 * margin)
