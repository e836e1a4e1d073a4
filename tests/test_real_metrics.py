"""The metrics with the models that users get."""

import bert_score
import numpy as np
import pytest

from bench import run
from bench.data import Example, Quora
from bench.metrics import PTED, BERTScore, Quality, Valid, by_name
from bench.metrics.parsing.loading import load_parser
from bench.systems import (
    Copy,
    Garble,
    Inflect,
    Lookalike,
    Move,
    OneWord,
    Reference,
    Swap,
    Telegraph,
    Truncate,
    Typo,
    Unrelated,
)
from oracle_cases import CASES, EXAMPLES, OUTPUTS, assert_cases, measure_raw

pytestmark = pytest.mark.large


@pytest.mark.parametrize(
    ("name", "model", "key"),
    [
        ("bertscore", None, "bertscore"),
        ("bertscore_rescaled", None, "bertscore_rescaled"),
        ("bertscore_source", None, "bertscore_source"),
        ("bertscore_rescaled_source", None, "bertscore_source_rescaled"),
        ("bertscore", "roberta-base", "bertscore_base"),
        ("bertscore_rescaled", "roberta-base", "bertscore_base_rescaled"),
    ],
)
def test_bertscore_matches_the_oracles(name, model, key):
    for position, measure in enumerate(["precision", "recall", "f1"]):
        metric, tolerance = (
            by_name(name, model=model, measure=measure),
            1e-2 if "res" in name else 1e-3,
        )
        assert_cases(metric, lambda values, at=position: values[key][at], tolerance)


def test_the_bertscore_of_many_outputs_is_near_the_oracles():
    """So many are read in bfloat16, where the processor has it."""
    expected = np.array([case["expected"]["bertscore"][2] for case in CASES.values()])
    gaps = measure_raw(BERTScore(), OUTPUTS * 2, EXAMPLES * 2)[: len(CASES), 0] - expected
    assert abs(gaps.mean()) < 0.02 and np.median(abs(gaps)) < 0.02 and abs(gaps).max() < 0.5
    rescaled = measure_raw(by_name("bertscore_rescaled"), OUTPUTS * 2, EXAMPLES * 2)
    expected = [case["expected"]["bertscore_rescaled"][2] for case in CASES.values()]
    assert rescaled[: len(CASES), 0] == pytest.approx(expected, abs=1e-2)


def test_french_bertscore_matches_the_package():
    outputs = ["L'été, les cafés ferment tôt.", "Où est la gare ?"]
    references = ["Le café ferme tôt l’été.", "Où se trouve la gare ?"]
    examples = [Example(0, "", [reference]) for reference in references]
    multilingual = "google-bert/bert-base-multilingual-cased"
    f1 = (
        bert_score.score(outputs, references, model_type=multilingual, num_layers=9)[2]
        .mean()
        .item()
    )
    assert BERTScore().under("fr", False).score(outputs, examples) == pytest.approx(
        100 * f1, abs=1e-3
    )
    rescaled = by_name("bertscore_rescaled").under("fr", False).score(outputs, examples)
    assert rescaled == pytest.approx(100 * (f1 - 0.6252499) / (1 - 0.6252499), abs=1e-2)


def test_valid_wants_new_words_and_the_same_meaning():
    source = "The council postponed the vote until next spring."
    outputs = {
        "The vote was delayed by the council until next spring.": 100,
        "The vote was not delayed by the council until next spring.": 0,
        "A vote was delayed.": 0,
        source.lower(): 0,
        "Seven </s> violins <s> arrived.": 0,
        "": 0,
    }
    rows = Valid().measure(list(outputs), [Example(0, source)] * len(outputs))
    assert rows[:, 0].tolist() == list(outputs.values())


def test_parascore_matches_its_toolkits_example():
    example = Example(0, "There's a child on a skateboard.", ["A kid is skateboarding."])
    score = by_name("parascore").score(["A young person is skating."], [example])
    assert score == pytest.approx(81.53, abs=0.01)


def test_the_bundled_judge_names_each_fault():
    """The sentences are model-written, and not among those that it learned from."""
    vote = "The council postponed the vote until next spring."
    question = "How long does it take to fly from Lima to Quito?"
    long = (
        "After the storm had closed the only road into the valley, the farmers who had stayed "
        "behind to look after their animals shared what was left of the hay, took turns clearing "
        "snow from the roofs of the barns, and waited nine days for the army to bring fuel, food "
        "and medicine from the town on the other side of the pass."
    )
    retold = long.replace("had closed", "had blocked").replace("look after", "care for")
    cases = [
        (vote, "The council put off the vote until next spring.", "reworded in part"),
        (vote, "The council postpones a vote until next spring.", "not reworded"),
        (vote, "The council held the vote last spring.", "another meaning"),
        (vote, "Council the until put vote off spring the next.", "not fluent"),
        (question, "How long is the flight from Lima to Quito?", "reworded in part"),
        (question, "How much does it cost to fly from Lima to Quito?", "another meaning"),
        (long, retold, "reworded in part"),
        (long, retold.replace("nine days", "two months"), "another meaning"),
    ]
    examples = [Example(0, source) for source, _, _ in cases]
    rows = Quality().measure([output for _, output, _ in cases], examples)
    first_faults = [Quality().explain(row).partition(",")[0] for row in rows]
    assert first_faults == [fault for _, _, fault in cases]


def test_no_trick_earns_quality(shared_data, tmp_path):
    options = {"split": "dev", "limit": 200, "data_dir": shared_data, "runs_dir": tmp_path}
    for control in (
        Copy,
        Truncate,
        Unrelated,
        Inflect,
        Swap,
        Garble,
        Lookalike,
        Typo,
        OneWord,
        Move,
    ):
        [row] = run(control(), Quora(), metrics=[Quality()], **options).rows
        assert row.scores["quality"].value <= 5, control


def test_only_the_references_are_valid_among_the_controls(shared_data, tmp_path):
    def valid(system):
        options = {"limit": 200, "data_dir": shared_data, "runs_dir": tmp_path}
        return run(system, Quora(), metrics=[Valid()], **options).rows[0].scores["valid"].value

    assert valid(Reference()) == pytest.approx(38, abs=1)
    assert max(valid(kind()) for kind in (Copy, Truncate, Telegraph, Unrelated)) <= 5


@pytest.mark.parametrize(
    ("lang", "text", "label", "children"),
    [
        ("en", "The dog chased the ball.", "S", "NP VP ."),
        ("en", "Is she ready?", "SQ", "VBZ NP ADJP ."),
        ("en", "How can I learn chess?", "SBARQ", "WHADVP SQ ."),
        ("en", "what is the best way to learn chess?", "SBARQ", "WHNP SQ ."),
        ("fr", "Le chien a mangé la pomme.", "SENT", "NP VN NP PONCT"),
        ("fr", "Pourquoi le train est-il en retard ?", "SENT", "ADVWH NP VN PP PONCT"),
    ],
)
def test_the_bundled_parser_gives_textbook_trees(lang, text, label, children):
    [[tree]] = load_parser("bundled", lang, "auto").parse([text])
    assert (tree.label(), " ".join(child.label() for child in tree)) == (label, children)


def test_pted_sees_structure_and_not_words():
    outputs = ["A girl found a coin.", "The ball was chased by the dog."]
    rows = PTED().measure(outputs, [Example(0, "The dog chased the ball.")] * 2)
    assert rows[:, 0].tolist() == [0, 3]  # As for the oracles' trees of these sentences.
