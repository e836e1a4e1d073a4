"""Tree distance, the span parser and its recipe, and the way to stanza."""

import json
import random
from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest
import stanza
from hypothesis import given
from hypothesis import strategies as st
from nltk import Tree
from stanza.models.constituency.tree_reader import read_trees

from bench import BenchError
from bench.core.hardware import choose_hardware
from bench.data import Example
from bench.metrics import PTED
from bench.metrics.parsing import loading
from bench.metrics.parsing.span_parser import SpanParser
from bench.metrics.parsing.spans import best_bracketing, from_spans
from bench.metrics.parsing.words import sentences
from bench.metrics.tree_distance import PRUNINGS, prune, tree_distance
from bench.training import ParserRecipe, parser
from bench.training.treebank import bracket_scores, read_treebank
from oracle_cases import ORACLES, measure_raw


def braces(node):
    return "{" + node.name + "".join(map(braces, node.children)) + "}"


@pytest.mark.parametrize("name", PRUNINGS)
def test_prunings_and_distances_match_the_oracles(name):
    for case in ORACLES["trees"]:
        a, b = (prune(Tree.fromstring(case[key]), PRUNINGS[name]) for key in "ab")
        assert [braces(a), braces(b)] == case["pruned"][name]
        assert tree_distance(a, b) == case["expected"][name]


@given(st.integers(1, 7), st.integers(0, 999))
def test_cky_finds_the_best_binary_tree(words, seed):
    gains = np.random.default_rng(seed).random((words + 1, words + 1), np.float32)

    @cache
    def best(i, j):
        return gains[i, j] + max((best(i, k) + best(k, j) for k in range(i + 1, j)), default=0)

    spans = best_bracketing(gains)
    assert len(spans) == 2 * words - 1
    assert sum(gains[span] for span in spans) == pytest.approx(best(0, words), rel=1e-5)


def read(tmp_path, text):
    (tmp_path / "trees.mrg").write_text(text, "utf-8")
    return read_treebank(tmp_path)


def test_trees_come_back_from_their_spans(tmp_path):
    trees = [case[key] for case in ORACLES["trees"] if case["id"] != "t11" for key in "ab"]
    trees.append("(ROOT (SENT (PP (P afin_de) (VPinf (VN (VINF voir)))) (ADV au_moins)))")
    for text, sentence in zip(trees, read(tmp_path, "\n".join(trees)), strict=True):
        tagged = list(zip(sentence.words, sentence.tags, strict=True))
        assert Tree("ROOT", from_spans(sentence.spans, tagged)) == Tree.fromstring(text)


def test_a_treebank_loses_what_is_not_text(tmp_path):
    text = "( (CODE <TURN>))\n( (S (NP-SBJ-1 (-NONE- *)) (VP=2 (VB Go)\n (-LRB- -LRB-)) (SU /)))"
    [sentence] = read(tmp_path, text)
    assert (sentence.words, sentence.tags) == (["Go", "("], ["VB", "-LRB-"])
    assert sentence.spans == {(0, 2): ("S", "VP")}
    with pytest.raises(BenchError, match="brackets differ"):
        read(tmp_path, text[:-1])


def test_a_clause_opens_with_a_wh_phrase(tmp_path):
    [sentence] = read(tmp_path, "(SBARQ (PP-LOC (IN On) (NP (WP what))) (SQ (NP (WP who))))")
    assert (sentence.spans[0, 2], sentence.spans[1, 2]) == (("WHPP",), ("WHNP",))
    assert sentence.spans[2, 3] == ("SQ", "NP")


def test_brackets_are_scored_without_punctuation(tmp_path):
    gold = read(tmp_path, "(S (NP (DT The) (NN dog)) (VP (VBD left)) (. .))")
    parse = {(0, 4): ("S",), (0, 2): ("PP",), (2, 4): ("VP",), (0, 1): ("NP",)}
    expected = {"precision": 50, "recall": 200 / 3, "f1": 400 / 7}
    assert bracket_scores(gold, [parse]) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("lang", "text", "expected"),
    [
        ("en", "Dr. Ito doesn’t (yet). Why?!", ["Dr. Ito does n't ( yet ) .", "Why ? !"]),
        (
            "fr",
            "Qu’a-t-il vu ? L'arc-en-ciel à 3,5 km.",
            ["Qu' a -t-il vu ?", "L' arc-en-ciel à 3,5 km ."],
        ),
        ("en", " \n", []),
    ],
)
def test_text_is_cut_as_the_treebanks_cut_it(lang, text, expected):
    assert [" ".join(words) for words in sentences(text, lang)] == expected


def toy_trees(count):
    rng, nouns = random.Random(0), ["dog", "ball", "train", "river", "car", "bus", "phone", "soup"]

    def noun_phrase():
        return f"(NP (DT the) {'(JJ big) ' * rng.randrange(3)}(NN {rng.choice(nouns)}))"

    def sentence():
        verb = f"(VBD {rng.choice(['chased', 'missed'])}) {noun_phrase() * (rng.random() < 0.8)}"
        return f"(ROOT (S {noun_phrase()} (VP {verb}) (. .)))"

    return "\n".join(sentence() for _ in range(count))


@pytest.fixture(scope="module")
def recipe(encoders, tmp_path_factory):
    path = tmp_path_factory.mktemp("trees") / "toy.mrg"
    path.write_text(toy_trees(300))
    treebanks = [{"path": str(path), "lang": "en", "gold": True}]
    return ParserRecipe(treebanks, str(encoders.bert), [1, 2], 24, 0.1, 10, 0.01, 100, 1, 0.0)


@pytest.fixture(scope="module")
def trained(recipe, tmp_path_factory):
    return recipe.train(tmp_path_factory.mktemp("runs"), precision="float32")


def test_the_recipe_learns_a_grammar_and_scores_unseen_trees(trained):
    scores = json.loads((trained.parent / "training.json").read_text())["scores"]["test"]["en"]
    assert 0 < scores["trees"] < 25 and scores["f1"] > 95


def test_killed_training_resumes_to_the_same_weights(recipe, trained, tmp_path, monkeypatch):
    def interrupt(network, label, held_out):
        if label.startswith("epoch 4"):
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(parser, "_evaluate", interrupt)
        recipe.train(tmp_path, precision="float32")
    folders = recipe.train(tmp_path, precision="float32"), trained
    assert len({(folder / "parser.safetensors").read_bytes() for folder in folders}) == 1


def test_every_text_has_one_tree(trained):
    source = "the dog chased the ball."  # Ten nodes under ROOT.
    outputs = ["the bus missed the car.", "", f"{source}\n{source}", "the big dog chased the ball."]
    examples = [Example(0, source)] * 4
    assert PTED(trained).measure(outputs, examples)[:, 0].tolist() == [0, 0, 10, 1]
    assert PTED(trained, sentences="first").measure(outputs, examples)[2, 0] == 0
    assert PTED(trained, pruning="levels3").measure(outputs, examples)[:, 0].tolist() == [
        0,
        0,
        4,
        0,
    ]
    assert "parsed_by:span#" in PTED(trained).signature


def test_bfloat16_changes_no_tree(trained, monkeypatch):
    rng, words = random.Random(0), ["the", "big", "dog", "ball", "chased", "missed", "soup"]
    texts = [" ".join(rng.choices(words, k=rng.randrange(2, 15))) for _ in range(400)]
    exact, quick = (choose_hardware("cpu", precision) for precision in ("float32", "bfloat16"))
    expected = SpanParser(trained, "en", exact, exact).parse(texts)
    assert SpanParser(trained, "en", exact, quick).parse(texts) == expected
    monkeypatch.setattr("bench.metrics.parsing.span_parser._CLEAR_LEAD", 0)  # None is read again.
    assert SpanParser(trained, "en", exact, quick).parse(texts) != expected


def test_long_and_odd_texts_are_parsed_and_cuts_counted(trained):
    outputs = ["unseen " * 300, "\u200b", "( ) {", "😀", "_"]
    rows = measure_raw(PTED(trained), outputs, [Example(0, "the dog missed.")] * 5)
    assert rows[:, 1].tolist() == [1, 0, 0, 0, 0] and rows[:, 0].all()


def test_a_parser_that_does_not_fit_is_refused(trained, tmp_path):
    for metric, message in [
        (PTED(trained).under("fr"), "was trained on en"),
        (PTED("stanza").under("fr"), "is for English"),
        (PTED(tmp_path), r"has no parser\.json"),
    ]:
        with pytest.raises(BenchError, match=message):
            metric.check([Example(0, "a")])


def test_stanza_without_its_models_says_how_to_get_them(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("STANZA_RESOURCES_DIR", str(tmp_path))
    result = cli("system=copy", "metrics=[pted]", "metric.pted.parser=stanza", succeeds=False)
    assert "stanza.download('en')" in result.stderr


def test_stanzas_trees_stay_with_their_texts(monkeypatch, tmp_path):
    """The published models are too large to fetch, so a stand-in gives stanza's own objects."""
    (tmp_path / "model.pt").write_bytes(b"weights")

    def document(text):
        parts = [part.split() for part in text.split(".") if part]
        made = stanza.Document(
            [[{"id": (i,), "text": w} for i, w in enumerate(p, 1)] for p in parts]
        )
        for sentence, (subject, verb) in zip(made.sentences, parts, strict=True):
            [sentence.constituency] = read_trees(
                f"(ROOT (S (NP (PRP {subject})) (VP (VBD {verb}))))"
            )
        return made

    pipeline = SimpleNamespace(
        loaded_processors=[SimpleNamespace(config={"model_path": tmp_path / "model.pt"})],
        bulk_process=lambda texts: list(map(document, texts)),
    )
    monkeypatch.setattr(stanza, "Pipeline", lambda *_, **__: pipeline)
    monkeypatch.setattr(loading, "_load", loading._load.__wrapped__)
    outputs, metric = ["It rained.", "", "We left. They stayed."], PTED("stanza")
    assert metric.measure(outputs, [Example(0, "It snowed.")] * 3)[:, 0].tolist() == [0, 0, 5]
    assert "parsed_by:stanza#" in metric.signature
