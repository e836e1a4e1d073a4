"""CGMH's chain against its exact distribution, and its target against plain `transformers`."""

import itertools
from collections import Counter

import numpy as np
import pytest
import torch
from transformers import GPT2LMHeadModel

from bench import ExampleError, run
from bench.data import Sample
from bench.systems import CGMH
from bench.systems.baselines.cgmh_target import Models, ParaphraseTarget, find_keywords
from bench.systems.baselines.metropolis import walk
from support import records

SOURCE = "Why do cats sleep so much during the day?"


class Toy:
    """Up to three words of a, b and k, with a k among them."""

    def allows(self, sentence):
        return len(sentence) <= 3 and "k" in sentence

    def preselect(self, left, right):
        return ["a", "b", "k"]

    def log_pi(self, sentences):
        return np.array([s.count("a") - 0.9 * len(s) + 0.5 * (s[0] == "k") for s in sentences])


@pytest.fixture(scope="module")
def pair(models):
    return Models(models.load("forward"), models.load("reversed_gpt2"), models.vocabulary)


def test_the_chain_visits_sentences_in_proportion_to_pi():
    toy = Toy()
    every = (s for size in (1, 2, 3) for s in itertools.product("abk", repeat=size))
    allowed = list(filter(toy.allows, every))
    pi = np.exp(toy.log_pi(allowed))
    visits = Counter(walk(("k",), toy, 80_000, np.random.default_rng(0)))
    assert visits.keys() == set(allowed)
    assert np.abs(np.array([visits[s] for s in allowed]) / 80_000 - pi / pi.sum()).sum() < 0.08


def test_pi_is_the_language_model_times_the_match(models, pair):
    plain = GPT2LMHeadModel.from_pretrained(models.forward).requires_grad_(False)
    soft, hard = (ParaphraseTarget(SOURCE, pair, 5, 3, hardness) for hardness in (0, 5))
    start = soft.start
    sentences = [start, start[1:], (*start, "quickly"), (*start[:4], "the", *start[4:])]
    expected = []
    for sentence in sentences:
        ids = torch.tensor([models.vocabulary.encode(f". {soft.text(sentence)}")])
        expected.append(-plain(ids, labels=ids).loss.item() * (ids.shape[1] - 1))
    assert soft.text(start) == SOURCE
    assert soft.log_pi(sentences) == pytest.approx(expected, abs=2e-3)
    penalties = soft.log_pi(sentences) - hard.log_pi(sentences)
    assert (penalties > 0.01).tolist() == [False, False, True, False]
    assert soft.log_pi([tuple(w for w in start if w != "cats")])[0] == -np.inf


def test_preselection_takes_the_lower_of_the_two_models_probabilities(models, pair):
    encode = models.vocabulary.encode
    fit = torch.zeros(len(pair.words))
    for folder, ids in [
        (models.forward, encode(". Why do")),
        (models.reversed_gpt2, encode(" sleep?")[::-1]),
    ]:
        logits = GPT2LMHeadModel.from_pretrained(folder)(torch.tensor([ids])).logits[0, -1]
        logits[models.vocabulary.banned] = -torch.inf
        fit = torch.minimum(fit, logits.log_softmax(-1)[pair.word_ids])
    found = ParaphraseTarget(SOURCE, pair, 4, 3, 5).preselect(("why", "do"), ("sleep",))
    assert [w.lower() for w in found] == [pair.words[i].lower() for i in fit.topk(4).indices]


def test_keywords_come_from_the_longest_phrase_and_leave_half_free():
    words = ("where", "is", "a", "good", "Thai", "restaurant", "in", "Amsterdam")
    assert set(find_keywords(words, 3)) == {"good", "Thai", "restaurant"}
    assert find_keywords(("cheap", "flights"), 3) == ["flights"]


@pytest.mark.parametrize("source", ["???", "word " * 61])
def test_a_source_that_it_cannot_edit_fails(pair, source):
    with pytest.raises(ExampleError):
        ParaphraseTarget(source, pair, 5, 3, 5)


def test_a_run_has_the_three_selections_and_keeps_the_keywords(models, tmp_path):
    system = CGMH(models.forward, models.two_stream, steps=30, candidates=8, hardness=1)
    result = run(system, Sample(), limit=3, runs_dir=tmp_path)
    assert [row.system for row in result.rows] == ["cgmh@top", "cgmh@30", "cgmh@45"]
    assert result.rows[0].scores["novelty"].value > 0
    for record in records(result.folder):
        for candidate, keyword in itertools.product(
            record["candidates"], record["details"]["keywords"]
        ):
            assert keyword.lower() in candidate["text"].lower()
