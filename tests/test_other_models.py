"""The authors' layout against its oracle, and any other causal model against `transformers`."""

import json
import shutil

import numpy as np
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import load_file
from tokenizers import SentencePieceBPETokenizer

from bench import BenchError, Paraphraser
from bench.core.hardware import Hardware
from bench.data import Sample
from bench.models.lm import decoding
from bench.models.lm.loading import LanguageModelFiles
from bench.models.lm.open_gpt2 import OpenGpt2
from bench.models.lm.vocabulary import Vocabulary
from bench.systems import ReflectiveDecoding
from bench.systems.reflective.frame import frame_source
from support import ROOT
from tiny import CPU, SETTINGS

ORACLE, EXACT = ROOT / "tests/oracles/opengpt2", Hardware(CPU, "float32")
SIZES = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4}
rows = st.lists(st.lists(st.integers(1, 899), min_size=1, max_size=7), min_size=1, max_size=3)


def save(folder, models, kind, **changes):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(
        kind, vocab_size=900, intermediate_size=48, initializer_range=0.3, **SIZES | changes
    )
    model = transformers.AutoModelForCausalLM.from_config(config).eval()
    model.save_pretrained(folder)
    shutil.copy(models.forward / "tokenizer.json", folder)
    return model


@pytest.fixture(scope="module", params=["gpt_neox", "llama"])
def general(request, models, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    plain = save(folder, models, request.param)
    return LanguageModelFiles(str(folder)).load(models.vocabulary, EXACT), plain.requires_grad_(
        False
    )


def plain_score(model, prompt, ids):
    log_p = model(torch.tensor([prompt + ids])).logits[0, len(prompt) - 1 : -1].log_softmax(-1)
    return log_p[range(len(ids)), ids].sum().item()


def test_the_authors_layout_gives_their_log_probabilities(models):
    config = json.loads((ORACLE / "config.json").read_text())
    model = OpenGpt2(config, load_file(ORACLE / "model.safetensors"), models.vocabulary, EXACT)
    for case in json.loads((ORACLE / "expected.json").read_text())["cases"]:
        ids = [(raw - 1) % config["vocab_size"] for raw in case["input_ids"]]
        hidden = decoding.predicting_states(model, [ids[:1]], [*ids[1:], 0])[0]
        log_p = model.head.log_probabilities(hidden[:-1], torch.tensor(ids[1:])) if ids[1:] else []
        assert list(map(float, log_p)) == pytest.approx(case["next_token_logprobs"], abs=1e-4)
        expected = torch.tensor(case["last_logits"]).roll(-1).log_softmax(-1)
        actual = (model.head.weight @ hidden[-1]).log_softmax(-1)
        torch.testing.assert_close(actual, expected, atol=1e-4, rtol=0)


def test_the_authors_layout_is_found_in_a_pickle_with_no_model_type(models, tmp_path):
    for name in (ORACLE / "config.json", models.forward / "tokenizer.json"):
        shutil.copy(name, tmp_path)
    torch.save(load_file(ORACLE / "model.safetensors"), tmp_path / "pytorch_model.bin")
    assert isinstance(LanguageModelFiles(str(tmp_path)).load(models.vocabulary, EXACT), OpenGpt2)


@given(prompts=rows, continuations=rows)
def test_any_causal_model_scores_as_it_does_alone(general, prompts, continuations):
    model, plain = general
    expected = torch.tensor([[plain_score(plain, p, c) for c in continuations] for p in prompts])
    scores = decoding.continuation_log_probabilities(model, prompts, continuations)
    torch.testing.assert_close(scores, expected, atol=1e-3, rtol=0)
    scores = decoding.branch_log_probabilities(model, prompts[0], continuations)
    torch.testing.assert_close(scores, expected[0], atol=1e-3, rtol=0)


@pytest.mark.parametrize("name", ["forward", "two_stream"])
@pytest.mark.parametrize("at_once", [4, 1024])
def test_branches_score_as_they_do_one_by_one(models, name, at_once):
    model, texts = models.load(name), [[20, 21, 22], [23], [24, 25]]
    expected = decoding.continuation_log_probabilities(model, [[5, 6]], texts)[0]
    model.tokens_at_once = at_once
    scores = decoding.branch_log_probabilities(model, [5, 6], texts)
    torch.testing.assert_close(scores, expected, atol=1e-4, rtol=0)


def test_any_causal_model_mixes_its_experts_as_it_should(general, models):
    (model, plain), prompts, weights = general, [[300, 301, 302], [400]], [0.7, 0.3]
    rng = np.random.default_rng(0)
    samples = decoding.sample_product_of_experts(model, prompts, weights, 8, 5, 0.3, rng)
    assert len(set(map(tuple, samples))) > 2
    for sample in samples:
        logits = [plain(torch.tensor([p + sample])).logits[0, -6:-1] for p in prompts]
        mixed = weights[0] * logits[0] + weights[1] * logits[1]
        mixed[:, models.vocabulary.banned] = -torch.inf
        for q, token in zip(mixed.softmax(-1), sample, strict=True):
            assert q[q > q[token]].sum() < 0.3001


def test_a_model_that_does_not_end_in_its_linear_layer_is_refused(models, tmp_path):
    save(tmp_path, models, "gemma2", final_logit_softcapping=1.0, head_dim=8)
    with pytest.raises(BenchError, match="end in a linear layer"):
        LanguageModelFiles(str(tmp_path)).load(models.vocabulary, EXACT)


def test_a_general_pair_paraphrases(models, tmp_path):
    save(tmp_path, models, "llama")
    system = ReflectiveDecoding(models.forward, tmp_path, backward_device="cpu", **SETTINGS)
    found = Paraphraser(system, precision="float32")("Why do cats sleep so much?", 3)
    assert found and all(candidate.text.endswith("?") for candidate in found)


def test_static_shapes_change_nothing_in_the_engine_and_are_refused_outside_it(general):
    model, plain = general

    def sample(static_shapes):
        rng = np.random.default_rng(0)
        return decoding.sample_continuations(model, [5], 3, 4, 1, rng, static_shapes)

    if plain.config.model_type == "llama":
        assert sample(True) == sample(False)
    else:
        with pytest.raises(BenchError, match="static_shapes"):
            sample(True)


def test_the_frame_holds_the_quotes_of_a_sentencepiece_tokenizer(tmp_path):
    tokenizer = SentencePieceBPETokenizer()
    tokenizer.train_from_iterator(
        [e.source.replace('"', "") + '"' for e in Sample().examples()], 300
    )
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    vocabulary = Vocabulary(str(tmp_path))
    frame = frame_source("Why do cats sleep?", vocabulary, 100)
    assert len(frame.left) > 1 and '"' not in vocabulary.decode(frame.middle)
    assert frame.sentence(frame.middle, vocabulary) == "Why do cats sleep?"


def test_no_cache_outgrows_the_memory_budget(models, monkeypatch):
    model, sizes = models.load("forward"), []
    usual = model.new_cache

    def new_cache(*arguments):
        cache = usual(*arguments)
        sizes.append(sum(each.nbytes for each in cache._memory))
        return cache

    def work():
        rng, prompts = np.random.default_rng(0), [[5, 6, 7]] * 3
        assert len(decoding.sample_continuations(model, [5, 6], 23, 10, 0.9, rng)) == 23
        weights = [0.5, 0.3, 0.2]
        assert len(decoding.sample_product_of_experts(model, prompts, weights, 9, 6, 1, rng)) == 9
        return decoding.continuation_log_probabilities(model, prompts * 9, [[8, 9, 10]])

    monkeypatch.setattr(model, "new_cache", new_cache)
    unlimited, budget = work(), max(sizes) // 4
    sizes.clear()
    model.limit_memory(budget / 2**30)
    torch.testing.assert_close(work(), unlimited, atol=1e-4, rtol=0)
    assert max(sizes) <= budget


def test_the_memory_budget_enters_the_hash_if_it_is_changed_or_can_split_the_work(models):
    usual = ReflectiveDecoding(**models.settings()).fingerprint()
    assert ReflectiveDecoding(**models.settings(backward_device="cpu")).fingerprint() == usual
    small = ReflectiveDecoding(**models.settings(memory_gb=1)).fingerprint()
    assert "memory_gb" not in usual and small == usual | {"memory_gb": 1.0}
    assert "memory_gb" in ReflectiveDecoding(**models.settings(contexts=10**5)).fingerprint()
