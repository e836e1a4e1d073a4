"""The metrics with the models that users get."""

import bert_score
import pytest

from bench import run
from bench.data import Example, Quora
from bench.metrics import PTED, BERTScore, Valid, by_name
from bench.metrics.parsing.loading import load_parser
from bench.systems import Copy, Reference, Telegraph, Truncate, Unrelated
from oracle_cases import assert_cases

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
    assert BERTScore().under("fr").score(outputs, examples) == pytest.approx(100 * f1, abs=1e-3)
    rescaled = by_name("bertscore_rescaled").under("fr").score(outputs, examples)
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
