import shutil
import unicodedata

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer

from against_plain import assert_matches_plain
from bench import BenchError, ExampleError, Paraphraser, run
from bench.core.hardware import choose_hardware
from bench.data import Example, Sample
from bench.models.lm import decoding
from bench.systems import ReflectiveDecoding
from bench.systems.reflective.candidates import is_well_formed, prefixes, suffixes
from bench.systems.reflective.frame import frame_source
from bench.systems.reflective.weights import learn_weights, prune
from plain_reflective import PlainModel
from support import Pairs, records

QUESTION = "How can I get better at playing chess?"
KINDS = [
    QUESTION,
    "The train was delayed because of heavy snow.",
    "My laptop will not turn on. What should I try first?",
    'The coach said, "We are not ready yet."',
    "Is São Paulo larger than Mexico City?",
    "no final punctuation",
    "Hi",
]


@pytest.fixture(scope="module")
def vocabulary(models):
    return models.vocabulary


def loaded(models, **changes):
    system = ReflectiveDecoding(**models.settings(**changes))
    system.load(choose_hardware("cpu", "float32"))
    return system


@pytest.mark.parametrize("source", KINDS[:3])
def test_weights_calibration_and_ranking_match_the_plain_implementation(models, source):
    changes = {"contexts": 24, "weight_steps": 160, "samples": 30, "entropy": 8}
    decoder = loaded(models, backward=models.reversed_gpt2, **changes).decoder
    forward, backward = (
        PlainModel(str(folder), models.vocabulary.banned)
        for folder in (models.forward, models.reversed_gpt2)
    )
    assert_matches_plain(decoder, forward, backward, source, weight_error=2e-3, score_error=2e-3)


def test_the_weights_find_the_context_that_explains_the_source(models, vocabulary):
    model = models.load("forward")
    texts = ["Do fish ever", "Why do cats sleep", "The train was", "How does a viola"]
    source = vocabulary.encode(" so much during the day")
    contexts = [vocabulary.encode(f' "{text}') for text in texts]
    hidden = decoding.predicting_states(model, contexts, source)
    assert learn_weights(hidden, source, model.head, 160, 0.1).argmax() == 1
    assert torch.equal(learn_weights(hidden, source, model.head, 0, 0.1), torch.full((4,), 0.25))


def test_pruning():
    assert prune([0.05, 0.25, 0.7], 6, 0.05) == pytest.approx({2: 0.7 / 0.95, 1: 0.25 / 0.95})
    assert prune([0.2, 0.3, 0.5], 2, 0.05) == pytest.approx({2: 0.625, 1: 0.375})
    assert prune([0.03, 0.04, 0.02], 6, 0.05) == {1: 1.0}


@pytest.mark.parametrize("source", KINDS)
def test_every_kind_of_text_gets_ranked_candidates(models, source):
    [generation] = loaded(models, samples=30).generate([Example(0, source)], seed=0)
    texts, scores = zip(*((c.text, c.score) for c in generation.candidates), strict=True)
    assert len(set(texts)) == len(texts)
    assert list(scores) == sorted(scores, reverse=True)
    assert all(text and "\ufffd" not in text for text in texts)
    if source[-1] in ".?":
        assert all(text.endswith(source[-1]) for text in texts)


@given(text=st.text(st.characters(codec="utf-8"), max_size=30))
def test_the_frame_gives_back_its_source(vocabulary, text):
    source = " ".join(unicodedata.normalize("NFC", text + " x" + text).split())
    frame = frame_source(source, vocabulary, 1000)
    assert frame.sentence(frame.middle, vocabulary) == source
    assert not set(frame.ids) & set(vocabulary.banned)


def test_a_special_token_in_a_source_is_text(vocabulary):
    frame = frame_source("What is <|endoftext|> for?", vocabulary, 100)
    assert vocabulary.ids["<|endoftext|>"] not in frame.ids


@pytest.mark.parametrize(
    ("source", "reason"),
    [("word " * 200, "too long"), ("x" * 10**7, "too long"), (" ?! ", "no words")],
    ids=["long", "huge", "wordless"],
)
def test_sources_that_are_refused(vocabulary, source, reason):
    with pytest.raises(ExampleError, match=reason):
        frame_source(source, vocabulary, 100)


def test_samples_are_cut_at_punctuation_and_not_at_accents(vocabulary):
    sample = vocabulary.encode("Is the café open? Yes, it is. No")
    assert [vocabulary.decode(ids) for ids in prefixes(sample, vocabulary)] == [
        "Is the café open",
        "Is the café open?",
        "Is the café open? Yes, it is",
        "Is the café open? Yes, it is.",
        "Is the café open? Yes, it is. No",
    ]
    assert [vocabulary.decode(ids) for ids in suffixes(sample, vocabulary)] == [
        " No",
        ". No",
        " Yes, it is. No",
        "? Yes, it is. No",
        "Is the café open? Yes, it is. No",
    ]


@pytest.mark.parametrize(
    ("candidate", "original", "expected"),
    [
        ("Where is the café", "Is it open", True),
        ("Is it open?", "Is it open", False),
        (". Is it open", "Is it open", False),
        ('Is "it" open', "Is it open", False),
        ('Is "it" open', 'Is "this" open', True),
        ('Is "it open', 'Is "this" open', False),
        ("Is it (now open", "Is it open", False),
        ("Should I learn C++", "How do I learn C++", True),
        ("Is the caf\ufffd open", "Is it open", False),
        (" ", "Is it open", False),
    ],
)
def test_well_formedness(candidate, original, expected):
    assert is_well_formed(candidate, original) == expected


@pytest.mark.parametrize("allow_copy", [False, True])
def test_contexts_that_quote_the_source_are_dropped(models, vocabulary, monkeypatch, allow_copy):
    written = [vocabulary.encode(f'Ask "{QUESTION}" now'), vocabulary.encode(f"Ask {QUESTION} now")]
    monkeypatch.setattr(decoding, "sample_continuations", lambda *arguments: written)
    decoder = loaded(models, allow_copy=allow_copy).decoder
    frame, rng = frame_source(QUESTION, vocabulary, 100), np.random.default_rng(0)
    kept = decoder.sample_contexts(decoder.sides[1], frame, rng)
    assert kept == (written if allow_copy else written[1:])


def test_outputs_depend_on_the_seed_and_the_source_alone(models):
    system, (first, second) = loaded(models), Sample().examples()[:2]
    both = system.generate([first, second], seed=0)
    assert system.generate([second], seed=0) == both[1:]
    assert system.generate([second], seed=1) != both[1:]


def test_a_run_stores_contexts_and_weights_and_survives_a_long_source(models, tmp_path):
    task = Pairs([(QUESTION, "How to win at chess?"), ("word " * 200, "a reference")])
    result = run(ReflectiveDecoding(**models.settings()), task, runs_dir=tmp_path)
    assert [(row.system, row.failed) for row in result.rows] == [
        ("rd@top", 1),
        ("rd@30", 1),
        ("rd@45", 1),
    ]
    good, long = records(result.folder)
    assert "too long" in long["error"]
    for side in ("left", "right"):
        contexts = good["details"][side]["contexts"]
        assert sum(context["weight"] for context in contexts) == pytest.approx(1, abs=1e-4)
        assert all(context["text"] for context in contexts)


def test_the_hash_follows_the_weights_and_not_their_path(models, tmp_path):
    (tmp_path / "moved").symlink_to(models.two_stream)
    usual, moved, other = (
        ReflectiveDecoding(**models.settings(backward=folder)).fingerprint()
        for folder in (models.two_stream, tmp_path / "moved", models.reversed_gpt2)
    )
    assert usual == moved != other


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"entropi": 3}, "Did you mean 'entropy'"),
        ({"contexts": 0}, "system.contexts must be"),
        ({"context_top_p": "high"}, "system.context_top_p must be"),
        ({"context_length": 250}, "read 256 tokens at most"),
        ({"forward": "./no/such/folder"}, "neither a folder nor"),
    ],
)
def test_bad_settings_name_their_cause(models, changes, message):
    with pytest.raises(BenchError, match=message):
        Paraphraser(ReflectiveDecoding(**models.settings(**changes)))


def test_models_in_the_wrong_role_are_refused(models):
    with pytest.raises(BenchError, match="reads right to left"):
        loaded(models, forward=models.two_stream)
    with pytest.raises(BenchError, match="is a roberta, not a GPT-2"):
        loaded(models, backward=models.roberta)


def test_a_forward_tokenizer_may_have_a_padding_token(models, tmp_path):
    folder = shutil.copytree(models.forward, tmp_path / "padded")
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.add_special_tokens(["[PAD]"])
    tokenizer.save(str(folder / "tokenizer.json"))
    [generation] = loaded(models, forward=folder).generate([Example(0, QUESTION)], seed=0)
    assert generation.candidates and "[PAD]" not in str(generation)


def test_stray_spaces_and_decomposed_accents_change_nothing(models):
    sources = ["Is the café open?", " Is the\u00a0cafe\u0301  open? "]
    clean, messy = loaded(models).generate([Example(0, source) for source in sources], seed=0)
    assert clean == messy


@pytest.mark.parametrize(
    ("texts", "keep", "expected"),
    [
        (["Is it? I want", "it is. So"], False, ["Is it"]),
        (["Is it? I want", "it is. So"], True, ["Is it", "Is it? I want", "it is", "it is. So"]),
        (["Is it so that"], False, ["Is it so that"]),
    ],
)
def test_fragments_are_dropped_unless_nothing_else_is_left(
    models, vocabulary, texts, keep, expected
):
    decoder = loaded(models, keep_fragments=keep).decoder
    frame, samples = frame_source(QUESTION, vocabulary, 100), list(map(vocabulary.encode, texts))
    candidates = decoder.extract(frame, {decoder.sides[0]: samples})
    assert list(map(vocabulary.decode, candidates)) == expected


def test_one_direction_with_a_whole_candidate_rules_out_the_fragments_of_both(models, vocabulary):
    decoder, frame = loaded(models).decoder, frame_source(QUESTION, vocabulary, 100)
    left, right = decoder.sides
    samples = {left: [vocabulary.encode("Is it? I")], right: [vocabulary.encode("and so it is")]}
    assert list(map(vocabulary.decode, decoder.extract(frame, samples))) == ["Is it"]
