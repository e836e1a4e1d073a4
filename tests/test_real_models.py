"""GPT-2 and the bundled backward model, at full size."""

import json
import re
import subprocess
import sys

import pytest

from against_plain import assert_matches_plain
from bench import Paraphraser
from bench.core.hardware import choose_hardware
from bench.data import Sample
from bench.models.lm import decoding
from bench.models.lm.loading import LanguageModelFiles
from bench.models.lm.vocabulary import Vocabulary
from bench.systems import ReflectiveDecoding, ReflectivePlus
from bench.systems.reflective.frame import Frame, frame_source
from plain_reflective import PlainModel
from plain_two_stream import PlainTwoStream
from support import ROOT, on_x86

pytestmark = pytest.mark.large

GPT2 = "openai-community/gpt2"
FIRST, SECOND = " The river flooded the town overnight.", " Luckily, nobody there was hurt."


@pytest.fixture(scope="module")
def vocabulary():
    return Vocabulary(GPT2)


def score(name, vocabulary, precision, prompt, continuation):
    model = LanguageModelFiles(name).load(vocabulary, choose_hardware("cpu", precision))
    return decoding.continuation_log_probabilities(model, [prompt], [continuation]).item()


def test_the_frame_and_the_bans_have_the_authors_ids(vocabulary):
    frame = frame_source("How do I learn Python?", vocabulary, 100)
    assert frame == Frame([366], [2437, 466, 314, 2193, 11361], [1701])
    assert vocabulary.banned == [197, 198, 628, 50256]


@pytest.mark.parametrize(("precision", "error"), [("float32", 1e-3), ("bfloat16", 0.25)])
def test_log_probabilities_match_transformers(vocabulary, precision, error):
    left, right = vocabulary.encode(FIRST), vocabulary.encode(SECOND)
    forward = PlainModel(GPT2, []).score([left], [right]).item()
    assert score(GPT2, vocabulary, precision, left, right) == pytest.approx(forward, abs=error)
    backward = PlainTwoStream("bundled", vocabulary.tokens).score(left, right)
    actual = score("bundled", vocabulary, precision, right[::-1], left[::-1])
    assert actual == pytest.approx(backward, abs=error)
    assert backward / len(left) > -5.5  # GPT-2 on reversed text, untrained, gets about -9.


@on_x86
@pytest.mark.parametrize("name", [GPT2, "bundled"])
def test_int8_predicts_as_float32_does(vocabulary, name):
    backward = name == "bundled"
    ids = vocabulary.encode(" ".join(e.source for e in Sample().examples()[:8]))
    ids = ids[::-1] if backward else ids

    def log_probabilities(precision):
        model = LanguageModelFiles(name).load(
            vocabulary, choose_hardware("cpu", precision, True), backward
        )
        hidden = decoding.predicting_states(model, [ids[:1]], ids[1:])
        return model.head.sampling_logits(hidden).clamp(min=-1e4).log_softmax(-1)

    exact, rounded = log_probabilities("float32"), log_probabilities("int8")
    assert 1e-4 < (exact.exp() * (exact - rounded)).sum(-1).mean() < 0.02  # Nats a token.


def test_rd_plus_rewords_and_keeps_names_numbers_and_negation():
    paraphrase = Paraphraser(ReflectivePlus())
    texts = [c.text for c in paraphrase("Why can't Maria find a flat in Lisbon for $700?", n=5)]
    assert len(texts) >= 3  # Those that hardly differ from a better one are dropped.
    assert all(re.search(r"Maria.*Lisbon.*\$700.*\?$", text) for text in texts)
    assert all(re.search(r"n't|not\b|\bno\b|never", text) for text in texts)
    [statement] = paraphrase("regular exercise can improve memory in older adults")
    assert statement.text.islower() and statement.text[-1].isalpha()
    assert {"exercise", "memory"} < set(statement.text.split())


def test_weights_and_ranking_match_the_plain_implementation(vocabulary):
    # With fragments, since so few samples hold too few whole candidates to test a ranking.
    sizes = {"contexts": 24, "context_length": 24, "samples": 8}
    system = ReflectiveDecoding(GPT2, GPT2, **sizes, keep_fragments=True)
    system.load(choose_hardware("cpu", "float32"))
    plain, source = PlainModel(GPT2, vocabulary.banned), "Why do cats sleep so much?"
    assert_matches_plain(system.decoder, plain, plain, source, weight_error=5e-3, score_error=0.02)


def test_the_default_paraphraser_rewords_on_the_topic():
    source = "What is the best way to learn a new language?"
    texts = [candidate.text for candidate in Paraphraser(ReflectiveDecoding())(source, n=3)]
    assert len(set(texts) - {source}) == 3
    assert all(text.endswith("?") for text in texts)
    assert any("language" in text for text in texts)


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory as Linux reports it")
def test_memory_is_under_4_gb_and_flat():
    command = [sys.executable, ROOT / "benchmarks/memory.py", "--examples", "4", "--json"]
    gigabytes = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert gigabytes["peak"][-1] < 4
    assert gigabytes["allocated"][-1] - gigabytes["allocated"][1] < 0.2
