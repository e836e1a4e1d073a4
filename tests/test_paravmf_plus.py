"""`paravmf_plus` and the bundled models. The sentences are model-written."""

import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bench import BenchError, Paraphraser, run
from bench.data import Sample
from bench.systems import CheckedRewording, Pivot, ZeroShot
from bench.systems.paravmf.checkpoint import Lexicon
from bench.systems.paravmf.clauses import find_clauses
from bench.systems.paravmf.folders import locate
from bench.systems.paravmf.phrases import Phrases
from bench.systems.paravmf.safeguards import is_allowed
from bench.systems.paravmf.vocabulary import END, FIRST_WORD
from support import ROOT, Pairs, records

STORED = ROOT / "tests/stored/paravmf_format_1"
EASY = ["I am sure that you will like the garden.", "We do not have much time left today."]
WITH_FACTS = {
    "I am going to meet Zbigniew at 12:30 in Ouagadougou.": ["Zbigniew", "12:30", "Ouagadougou"],
    "We do not think that R&D should get 5% of $1,200.": ["R&D", "5%", "$1,200"],
    "US people are very friendly.": ["US"],
    "I do not know Mr. White very well.": ["Mr. White"],
    "It is not worth 5 $ a day.": ["5 $ a"],
    "I am sure that the xylophonist has three 猫.": ["xylophonist", "three", "猫"],
}


@pytest.fixture(scope="module")
def lexicon():
    return Lexicon.load(locate(None, "vmf", ""))


def outputs(system, sources, runs_dir, lang="en"):
    task = Pairs([[source] for source in sources])
    task.lang = lang
    return run(system, task, metrics=[], runs_dir=runs_dir, precision="float32")


@pytest.mark.parametrize("head", ["vmf", "softmax"])
def test_a_bundled_model_keeps_the_language_and_translates(head, tmp_path):
    english, french = "My sister has a red car.", "Ma sœur a une voiture rouge."
    assert outputs(ZeroShot(head=head), [english], tmp_path).rows[0].outputs == [english]
    assert (
        "voiture rouge" in outputs(ZeroShot(head=head), [french], tmp_path, "fr").rows[0].outputs[0]
    )
    [record] = records(outputs(Pivot(head=head), [english], tmp_path).folder)
    assert "voiture rouge" in record["details"]["pivot"]
    assert "red car" in record["candidates"][0]["text"]


def test_a_checkpoint_of_format_1_still_opens():
    source = "The wolf follows the horse."
    assert Paraphraser(ZeroShot(STORED), precision="float32")(source)[0].text == source
    with pytest.raises(BenchError, match="safetensors is missing"):
        CheckedRewording(STORED)


def test_it_rewords_where_the_model_is_sure_and_otherwise_copies(tmp_path):
    reworded = outputs(CheckedRewording(), EASY, tmp_path).rows[0].outputs
    assert all(output != source for output, source in zip(reworded, EASY, strict=True))
    assert outputs(CheckedRewording(tolerance=0), EASY, tmp_path).rows[0].outputs == EASY


def test_names_numbers_and_unknown_words_come_through_at_any_tolerance(tmp_path):
    found = records(outputs(CheckedRewording(tolerance=1000), WITH_FACTS, tmp_path).folder)
    assert any(record["details"]["reworded"] for record in found)
    for record, facts in zip(found, WITH_FACTS.values(), strict=True):
        for candidate in record["candidates"]:
            assert re.search(".*".join(map(re.escape, facts)), candidate["text"])


def test_odd_texts_stay_as_they_are_and_a_huge_one_fails_alone(tmp_path):
    odd = ["?!", "Hi", "=1+1", "<script>alert(1)</script>", "${x} {y}", "日本語 の 文。"]
    row = outputs(CheckedRewording(), [*odd, "so on " * 2000], tmp_path).rows[0]
    assert (row.outputs, row.failed) == ([*odd, ""], 1)


def test_a_clause_with_its_own_words_renders_as_it_was(lexicon):
    texts = [example.source for example in Sample().examples()] + list(WITH_FACTS)
    clauses = [(text, clause) for text in texts for clause in find_clauses(text, "en", lexicon)]
    assert len(clauses) >= len(texts) - 1  # Moses would respace the price.
    for text, clause in clauses:
        assert clause.render(clause.ids, lexicon) == text[clause.start : clause.end]


PIECES = ["we", "Tom", "don't", "5%", "é", "Qqqkeptqqq", *" \n\t,.?!;:'’\"()—-\u00a0\u200b"]


@given(st.lists(st.sampled_from([*PIECES, *" " * 8]), max_size=40).map("".join))
def test_clauses_never_overlap_and_always_render(lexicon, text):
    end = 0
    for clause in find_clauses(text, "en", lexicon):
        assert end <= clause.start < clause.end <= len(text)
        assert clause.render(clause.ids, lexicon)
        end = clause.end


@pytest.mark.parametrize(
    ("source", "rewording", "allowed"),
    [
        ("the shop is big .", "the store is large .", True),
        ("I do not know .", "I don 't know .", True),
        ("the shop is big .", "the shop , is big .", False),
        ("the shop is big .", "the store is big ?", False),
        ("the shop is very big .", "the shop is big .", False),
        ("the shop is big .", "the store is not big .", False),
        ("Ann met Bob there .", "Bob met Ann here .", False),
        ("he has two cars .", "he has three cars .", False),
        ("he has 2 cars .", "he owns 3 cars .", False),
        ("he has a car .", "she owns a car .", False),
        ("it is a big shop .", "it is a big big store .", False),
        ("go to the shop now .", "go to the store to the store .", False),
        ("we like it .", "we dislike it .", False),
        ("we went upstairs .", "we went downstairs .", False),
    ],
)
def test_what_a_rewording_may_do(source, rewording, allowed):
    assert is_allowed(rewording.split(), source.split(), "en") == allowed


def test_french_keeps_to_one_way_of_address():
    source, polite, mixed = map(
        str.split, ["tu as ton sac", "vous avez votre sac", "vous avez ton sac"]
    )
    assert is_allowed(polite, source, "fr") and not is_allowed(mixed, source, "fr")


sentences = st.lists(st.integers(FIRST_WORD, FIRST_WORD + 3), min_size=1, max_size=6)


@given(st.lists(sentences, min_size=1, max_size=8), sentences, sentences, st.sampled_from([2, 3]))
def test_phrases_agree_with_plain_sets(text, ids, source, n):
    def runs(words):
        closed = [END, *words, END]
        return {tuple(closed[i : i + n]) for i in range(len(closed) - n + 1)}

    phrases = Phrases.of(np.concatenate(text), np.cumsum(list(map(len, text))))
    assert phrases.unseen(ids, source, n) == len(runs(ids).difference(*map(runs, [source, *text])))
