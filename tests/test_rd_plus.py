"""`rd_plus`, on tiny models. The sentences are model-written."""

import itertools
from types import SimpleNamespace

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from bench import BenchError, ExampleError, run
from bench.core.hardware import choose_hardware
from bench.data import Example, Sample
from bench.systems import ReflectiveDecoding, ReflectivePlus
from bench.systems.reflective.frame import frame_source
from bench.systems.reflective.plus.checks import differs_enough, keeps_facts
from bench.systems.reflective.plus.search import BeamSearch, Guide
from bench.systems.reflective.plus.surface import Surface
from bench.systems.reflective.plus.words import Lexicon
from plain_reflective import PlainModel
from support import records

QUESTION = "How can I get better at playing chess?"
ALL_OFF = {"restate": False, "beam": 0, "keep_facts": False, "max_bleu": None}
ALL_OFF |= {"predict_source": False, "retries": 0, "as_sentence": False}
# A vocabulary in which two words are rare, and one is commoner with a capital.
IDS = {" icloud": [1, 1], " zorblat": [1, 1], " Google": [0]}
WORDS = SimpleNamespace(encode=lambda text: IDS.get(text, [1]), texts=["a", "b"])


def loaded(models, kind=ReflectivePlus, **changes):
    system = kind(**models.settings(**changes))
    system.load(choose_hardware("cpu", "float32"))
    return system


def generate(system, source):
    return system.generate([Example("0", source)], seed=0)[0]


@pytest.mark.parametrize("source", [QUESTION, "why do cats sleep so much"])
def test_with_every_change_off_it_is_rd(models, source):
    plain = generate(loaded(models, ReflectiveDecoding), source)
    assert len(plain.candidates) > 1
    assert generate(loaded(models, **ALL_OFF), source).candidates == plain.candidates


@pytest.mark.parametrize(
    ("source", "candidate", "is_kept"),
    [
        ("How do I visit Paris?", "What is the best way to visit Paris?", True),
        ("How do I visit Paris?", "How do I visit London?", False),
        ("How do I get there?", "How do I get to London?", False),
        ("Which phone is best under 15,000?", "Which phone is best under 25,000?", False),
        ("Is it 3.5 or 5.3?", "Is it 5.3 or 3.5?", False),
        ("It took two days.", "It took three days.", False),
        ("It took one day.", "It took a day.", True),
        ("It costs $5 now.", "It costs 5 now.", False),
        ("I want to learn C++ now.", "I want to learn C now.", False),
        ("I can't swim.", "I cannot swim.", True),
        ("I can\u2019t swim.", "I can swim.", False),
        ("I can swim.", "I can never swim.", False),
        ("Today Ann beat Bob.", "Today Bob beat Ann.", False),
        ("how do i unlock icloud", "how can i unlock icloud", True),
        ("how do i unlock icloud", "how do i unlock it", False),
        ("Zorblat won the race.", "He won the race.", False),
        ("Google is a big firm.", "It is a big firm.", False),
        ("Is the US a democracy?", "Are we a democracy?", False),
        ("Why do we need the US dollar?", "Why is the US dollar needed?", True),
        ("Why dont I sleep?", "Why do I sleep?", False),
        ("Why did it end?", "When did it end?", False),
        ("What made it end?", "Why did it end?", True),
        ("What are the rules?", "Are there any rules?", False),
        ("It rained. We left.", "It rained, so we left.", True),
    ],
)
def test_facts(source, candidate, is_kept):
    assert keeps_facts(candidate, source, WORDS) == is_kept


@given(st.text("aIbÉ 1.,?'$+\"", min_size=1))
def test_a_copy_keeps_the_facts_and_is_no_rewording(text):
    assert keeps_facts(text, text, WORDS)
    assert not differs_enough(text.upper().lower() + "!", text.lower(), 100)


def test_a_rewording_both_drops_and_adds_and_is_far_enough():
    assert differs_enough("How do I get better at chess?", QUESTION, 70)
    assert not differs_enough("It is New Years Eve.", "It is New Year's Eve.", 70)
    assert not differs_enough("How can I get better?", QUESTION, 70)
    assert not differs_enough("How can I ever get so much better at playing chess?", QUESTION, 70)
    assert not differs_enough("Where can I get better at playing chess?", QUESTION, 70)


@pytest.mark.parametrize(
    ("source", "sentence"),
    [
        ("how do i win", "How do I win?"),
        ("isn't it late", "Isn't it late?"),
        ("island life is slow .", "Island life is slow ."),
        ("why don 't cats swim", "Why don't cats swim?"),
        ("i ' m new . to whom do i write in c + +", "I'm new . to whom do I write in c + +?"),
        ("iPhones are dear", "iPhones are dear."),
        (QUESTION, QUESTION),
    ],
)
def test_typed_text_becomes_a_sentence_and_comes_back(source, sentence):
    assert Surface(source).sentence == sentence
    assert Surface(source).restore(sentence) == source


@torch.no_grad()
def test_a_wide_beam_finds_the_best_texts_of_a_full_enumeration(models):
    vocabulary, lexicon = models.vocabulary, Lexicon(models.vocabulary)
    words = list(dict.fromkeys(vocabulary.encode(" the best way to")))[:4]
    lexicon.plain, [end] = words, vocabulary.encode('?"')
    prompts, weights = [vocabulary.encode(t) for t in (' "What is', ' "How can I get')], [0.7, 0.3]
    plain = PlainModel(str(models.forward), vocabulary.banned)
    guide = Guide(words[1:3], lexicon, copy_cost=1, word_cost=4)
    guide.tokens = words

    def score(ids):
        experts = [plain.expert_log_probabilities([p], [*ids, end])[0] for p in prompts]
        log_q = sum(w * e for w, e in zip(weights, experts, strict=True)).log_softmax(-1)
        hypothesis = guide.start
        for step, token in enumerate(ids):
            hypothesis = guide.extend(hypothesis, token, float(log_q[step, token]), 0)
        return guide.final_score(hypothesis, float(log_q[-1, end]))

    def accepts(ids):
        return ids[0] != words[0]

    texts = [ids for n in (1, 2, 3) for ids in itertools.product(words, repeat=n) if accepts(ids)]
    search = BeamSearch(models.load("forward"), lexicon)
    found = search(prompts, weights, guide, end=end, width=64, length=3, accepts=accepts)
    assert found[:10] == sorted(texts, key=score, reverse=True)[:10]


def test_a_hypothesis_pays_for_dropped_and_copied_words(models):
    source = models.vocabulary.encode(" the best")
    [the, best], guide = source, Guide(source, Lexicon(models.vocabulary), 1, 4)

    def cost(*ids):
        hypothesis = guide.start
        for token in ids:
            hypothesis = guide.extend(hypothesis, token, 0.0, 0)
        return -guide.final_score(hypothesis, 0.0)

    assert [cost(the, best), cost(best, the), cost(the), cost(best, best)] == [3, 0, 6, 4]


@torch.no_grad()
def test_the_ranking_matches_transformers(models):
    decoder, encode = loaded(models, word_cost=0).decoder, models.vocabulary.encode
    frame = frame_source(QUESTION, models.vocabulary, 100)
    texts = ["How do I play chess?", "Why do cats sleep?", "What is the best way to learn?"]
    plain, before = PlainModel(str(models.forward), []), encode("The question")
    expected = {}
    for text in texts:
        ids = encode(f' "{text}"')
        of_source = plain.score([before + ids + encode(" can also be phrased as")], [frame.ids])
        expected[text] = float(plain.score([before], [ids]) + 2 * len(ids) + 0.5 * of_source)
    ranked = decoder.rank([encode(text[:-1]) for text in texts], frame, [])
    assert {c.text: c.score for c in ranked} == pytest.approx(expected, abs=2e-3)
    assert [c.text for c in ranked] == sorted(texts, key=expected.get, reverse=True)


@pytest.mark.parametrize("changes", [{}, {"restate": False}, {"predict_source": False}])
def test_every_candidate_passes_the_checks(models, changes):
    source = "What is the best way to do it?"
    generation = generate(loaded(models, **changes), source)
    assert not generation.details["unchanged"]
    for candidate in generation.candidates:
        assert candidate.text[0].isalnum() and candidate.text[-2].isalnum()
        assert differs_enough(candidate.text, source, 70)
        assert keeps_facts(candidate.text, source, models.vocabulary)


@pytest.mark.parametrize("beam", [0, 4])
def test_when_nothing_passes_the_source_stays_and_the_run_says_so(
    models, tmp_path, monkeypatch, beam
):
    monkeypatch.setattr("bench.systems.reflective.plus.decoder.differs_enough", lambda *_: False)
    system = ReflectivePlus(**models.settings(beam=beam))
    result = run(system, Sample(), limit=1, selections=["top"], runs_dir=tmp_path, device="cpu")
    [record] = records(result.folder)
    assert result.rows[0].outputs == [Sample().examples()[0].source]
    assert record["details"]["retries"] == 1
    assert "left unchanged" in result.leaderboard.read_text()


@pytest.mark.parametrize("source", ["Hi", "42", 'He said "no" (twice)', "é " * 30, "a\tb\nc ?"])
def test_an_odd_source_is_reworded_or_said_to_be_unchanged(models, source):
    generation = generate(loaded(models, beam=4), source)
    assert generation.details["unchanged"] == (generation.candidates[0].text == source)


def test_settings_that_cannot_work_are_named(models, caplog):
    loaded(models, restate=False, entropy=6)
    assert "beam=0: entropy, samples." in caplog.text
    with pytest.raises(BenchError, match="memory_gb"):
        generate(loaded(models, memory_gb=1e-5), QUESTION)


def test_a_long_source_is_refused_and_the_longest_fits(models):
    system = loaded(models, beam=2, retries=0)
    with pytest.raises(ExampleError, match="limit is 100 tokens"):
        generate(system, "the " * 101)
    assert generate(system, "the " * 98).candidates


@pytest.mark.parametrize("bad", [{"beam": 65}, {"retries": -1}, {"max_bleu": 0}, {"bean": 2}])
def test_a_bad_setting_is_named(bad):
    with pytest.raises(BenchError, match=next(iter(bad))):
        ReflectivePlus(**bad)
