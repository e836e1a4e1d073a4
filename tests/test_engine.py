"""The engine against plain `transformers`."""

import itertools
import json
import shutil
from collections import Counter

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import load_file
from torch.nn.functional import pad
from transformers import GPT2Config, GPT2LMHeadModel, TopPLogitsWarper

from bench import BenchError
from bench.core.hardware import Hardware
from bench.models import linear
from bench.models.lm import decoding
from bench.models.lm.attention import ListedAttention, MaskedAttention
from bench.models.lm.loading import LanguageModelFiles
from bench.models.lm.nucleus import likeliest, nucleus_entropies, sample_nucleus
from plain_reflective import PlainModel
from plain_two_stream import PlainTwoStream
from tiny import CPU

ids = st.lists(st.integers(1, 899), min_size=1, max_size=9)
rows = st.lists(ids, min_size=1, max_size=4)


@pytest.fixture(scope="module")
def gpt2(models):
    return models.load("forward"), PlainModel(str(models.forward), models.vocabulary.banned)


@pytest.fixture(scope="module")
def two_stream(models):
    plain = PlainTwoStream(str(models.two_stream), models.vocabulary.tokens)
    return models.load("two_stream"), plain


@pytest.fixture(params=["gpt2", "two_stream"])
def next_token(request, models):
    """A model, and the plain log-probabilities of what it samples after ids in its own order."""
    model, plain = request.getfixturevalue(request.param)

    def log_probabilities(prompt):
        if request.param == "gpt2":
            return plain.expert_log_probabilities([prompt], [0])[0, 0]
        log_p = plain.log_probabilities(prompt[::-1])
        log_p[models.vocabulary.banned] = -1e4
        return log_p.log_softmax(-1)

    return model, log_probabilities


def plain_nucleus(logits, top_p):
    return TopPLogitsWarper(top_p)(None, logits[None])[0].softmax(-1)


def assert_follows(counts, probabilities):
    """Every outcome is possible, and within five standard deviations of its expected count."""
    total = sum(counts.values())
    assert counts.keys() <= probabilities.keys()
    for outcome, p in probabilities.items():
        assert abs(counts[outcome] - total * p) <= 5 * (total * p * (1 - p)) ** 0.5 + 2


@given(prompts=rows, continuations=rows)
def test_gpt2_scores_ragged_batches_as_transformers_does(gpt2, prompts, continuations):
    model, plain = gpt2
    expected = torch.stack([plain.score(prompts, [ids]) for ids in continuations], dim=1)
    scores = decoding.continuation_log_probabilities(model, prompts, continuations)
    torch.testing.assert_close(scores, expected, atol=2e-4, rtol=0)


@given(prompts=rows, continuation=ids)
def test_two_streams_score_as_one_masked_pass_a_token(two_stream, prompts, continuation):
    model, plain = two_stream
    expected = [plain.score(continuation[::-1], prompt[::-1]) for prompt in prompts]
    scores = decoding.continuation_log_probabilities(model, prompts, [continuation])
    assert scores[:, 0].tolist() == pytest.approx(expected, abs=5e-4)


@pytest.mark.parametrize("name", ["forward", "two_stream"])
def test_batch_size_and_weight_packing_change_nothing(models, name, monkeypatch):
    prompts, texts = [[5, 6, 7, 8], [9], [10, 11], [12, 13, 14]], [[20, 21, 22], [23]]
    usual = models.load(name)
    monkeypatch.setattr(linear, "_can_pack", lambda hardware: False)
    other = models.load(name)
    other.tokens_at_once = 8
    for compute in (
        lambda model: decoding.continuation_log_probabilities(model, prompts, texts),
        lambda model: decoding.predicting_states(model, prompts, texts[0]),
    ):
        torch.testing.assert_close(compute(other), compute(usual), atol=1e-4, rtol=0)


@pytest.mark.parametrize("name", ["forward", "two_stream"])
def test_bfloat16_stays_near_float32(models, name):
    text = models.vocabulary.encode(' "Why do cats sleep so much during the day?"')
    rounded, exact = (
        decoding.continuation_log_probabilities(models.load(name, precision), [text], [text]).item()
        for precision in ("bfloat16", "float32")
    )
    assert rounded != exact
    assert rounded == pytest.approx(exact, abs=0.02 * len(text))


def test_every_continuation_stays_in_its_own_nucleus(next_token):
    model, log_probabilities = next_token
    prompt, rng = [300, 301, 302], np.random.default_rng(0)
    samples = decoding.sample_continuations(model, prompt, 12, 8, 0.7, rng)
    assert len(set(map(tuple, samples))) > 6
    for sample in samples:
        for step, token in enumerate(sample):
            assert plain_nucleus(log_probabilities(prompt + sample[:step]), 0.7001)[token] > 0


def test_a_branch_sees_its_ancestors_and_nothing_else(next_token):
    model, log_probabilities = next_token
    prompts, paths = [[300, 301, 302], [400]], [[]]
    cache = model.new_cache(trees=2, tokens=12, predictions=4)
    model.read(cache, prompts, predict=1)
    for parents, ids in [([0, 0], [5, 6]), ([1, 0, 1, 1], [7, 8, 9, 5]), ([3, 1], [6, 6])]:
        paths = [[*paths[parent], token] for parent, token in zip(parents, ids, strict=True)]
        hidden = model.branch(cache, torch.tensor([ids, ids]), torch.tensor(parents))
        expected = torch.stack([log_probabilities(p + path) for p in prompts for path in paths])
        actual = model.head.sampling_logits(hidden).softmax(-1).flatten(0, 1)
        torch.testing.assert_close(actual, expected.exp(), atol=0, rtol=1e-4)


def test_samples_follow_the_product_of_experts(gpt2):
    model, plain = gpt2
    prompts, weights, top_p = [[300, 301, 302, 303], [400], [500, 501]], [0.6, 0.3, 0.1], 0.4

    def nucleus(sample):
        experts = [plain.expert_log_probabilities([[*p, *sample]], [0])[0, 0] for p in prompts]
        q = plain_nucleus(torch.tensor(weights) @ torch.stack(experts), top_p)
        return {token: q[token].item() for token in q.nonzero()[:, 0].tolist()}

    expected = {(): 1.0}
    for _ in range(3):
        expected = {(*s, t): p * q for s, p in expected.items() for t, q in nucleus(s).items()}
    rng = np.random.default_rng(0)
    samples = decoding.sample_product_of_experts(model, prompts, weights, 3000, 3, top_p, rng)
    assert len(expected) > 3
    assert_follows(Counter(map(tuple, samples)), expected)


def test_the_plain_sampler_that_the_benchmark_times_agrees_when_greedy(gpt2):
    (model, plain), rng = gpt2, np.random.default_rng(0)
    prompts, weights = [[300, 301], [400, 401]], [0.7, 0.3]
    expected = decoding.sample_product_of_experts(model, prompts, weights, 3, 8, 0.001, rng)
    assert plain.sample(prompts, torch.tensor(weights), 3, 8, 0.001) == expected


def test_banned_tokens_are_never_sampled_but_can_be_scored(models, gpt2):
    banned, (model, _) = models.vocabulary.banned, gpt2
    assert {models.vocabulary.texts[index] for index in banned} == {"\t", "\n", "<|endoftext|>"}
    logits = model.head.sampling_logits(decoding.predicting_states(model, [[5]], [6]))
    assert logits[0, 0].isinf().nonzero()[:, 0].tolist() == banned
    assert decoding.continuation_log_probabilities(model, [[5]], [banned]).isfinite().all()


@pytest.mark.parametrize(
    ("top_p", "nucleus"),
    [(0.1, [2]), (0.5, [2]), (0.51, [2, 0]), (0.8, [2, 0, 4]), (1.0, [2, 0, 4, 3, 5])],
)
def test_the_nucleus_includes_the_token_that_crosses_p(top_p, nucleus):
    p = torch.tensor([0.25, 0, 0.5, 0.075, 0.125, 0.05])
    drawn = sample_nucleus(p.expand(5000, -1), top_p, np.random.default_rng(0))
    assert_follows(Counter(drawn.tolist()), {i: (p[i] / p[nucleus].sum()).item() for i in nucleus})


@given(seed=st.integers(0, 1000), sharpness=st.sampled_from([0.5, 2, 8]))
def test_nucleus_entropies_match_a_full_sort(seed, sharpness):
    generator = torch.Generator().manual_seed(seed)
    logits = sharpness * torch.randn(3, 3000, generator=generator, dtype=torch.float64)
    top_ps = [0.1, 0.5, 0.9, 1.0]
    nuclei = [torch.stack([plain_nucleus(row, p) for row in logits]) for p in top_ps]
    expected = [torch.special.entr(nucleus).sum().item() for nucleus in nuclei]
    assert nucleus_entropies(logits.softmax(-1), top_ps) == pytest.approx(expected, abs=1e-6)


def test_a_broken_model_is_not_sampled_from():
    with pytest.raises(FloatingPointError):
        sample_nucleus(torch.full((2, 5), torch.nan), 0.5, np.random.default_rng(0))


@pytest.mark.parametrize(
    "changes",
    [
        {"tie_word_embeddings": False, "activation_function": "gelu"},
        {"scale_attn_by_inverse_layer_idx": True, "n_inner": 20},
        {"scale_attn_weights": False, "layer_norm_epsilon": 0.01},
    ],
)
def test_other_gpt2_layouts_in_shards(models, tmp_path, changes):
    torch.manual_seed(0)
    sizes = {"n_embd": 16, "n_layer": 3, "n_head": 2, "initializer_range": 0.3}
    config = GPT2Config(vocab_size=len(models.vocabulary) + 7, **sizes, **changes)
    GPT2LMHeadModel(config).save_pretrained(tmp_path, max_shard_size="70KB")
    shutil.copy(models.forward / "tokenizer.json", tmp_path)
    model = LanguageModelFiles(str(tmp_path)).load(models.vocabulary, Hardware(CPU, "float32"))
    score = decoding.continuation_log_probabilities(model, [[1, 2, 3]], [[4, 5, 6]])
    expected = PlainModel(str(tmp_path), []).score([[1, 2, 3]], [[4, 5, 6]])
    assert score.item() == pytest.approx(expected.item(), abs=1e-4)
    samples = decoding.sample_continuations(model, [1], 50, 20, 1.0, np.random.default_rng(0))
    assert max(itertools.chain(*samples)) < len(models.vocabulary)


def test_a_pickled_checkpoint_may_hold_tensors_only(models, tmp_path):
    class Trap:
        def __reduce__(self):
            return (open, (str(tmp_path / "sprung"), "w"))

    folder = shutil.copytree(models.forward, tmp_path / "model")
    tensors = {name: t.clone() for name, t in load_file(folder / "model.safetensors").items()}
    (folder / "model.safetensors").unlink()
    torch.save(tensors, folder / "pytorch_model.bin")
    LanguageModelFiles(str(folder)).load(models.vocabulary, Hardware(CPU, "float32"))
    torch.save(tensors | {"trap": Trap()}, folder / "pytorch_model.bin")
    with pytest.raises(BenchError, match="something other than tensors"):
        LanguageModelFiles(str(folder)).load(models.vocabulary, Hardware(CPU, "float32"))
    assert not (tmp_path / "sprung").exists()


@pytest.mark.parametrize(
    ("change", "message"), [({"base_sha256": "0"}, "was trained on"), ({"format": 2}, "newer")]
)
def test_an_adapter_that_does_not_fit_is_refused(models, tmp_path, change, message):
    config = shutil.copytree(models.two_stream, tmp_path / "model") / "adapter.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | change))
    with pytest.raises(BenchError, match=message):
        LanguageModelFiles(str(config.parent)).load(models.vocabulary, Hardware(CPU, "float32"))


def test_a_pair_must_share_its_tokens(models, tmp_path):
    folder = shutil.copytree(models.reversed_gpt2, tmp_path / "model")
    (folder / "tokenizer.json").unlink()
    shutil.copy(models.roberta / "vocab.json", folder)
    with pytest.raises(BenchError, match="does not share"):
        LanguageModelFiles(str(folder)).load(models.vocabulary, Hardware(CPU, "float32"))


@given(seed=st.integers(0, 1000), group=st.sampled_from([1, 3]), spare=st.integers(0, 4))
def test_listed_attention_is_masked_attention(seed, group, spare):
    generator = torch.Generator().manual_seed(seed)
    visible = torch.rand(2, 5, 9, generator=generator) < 0.3
    visible[..., 4] = True
    queries = torch.randn(2, 2 * group, 5, 8, generator=generator)
    keys, values = torch.randn(2, 2, 2, 9, 8, generator=generator)
    expected = MaskedAttention(visible, torch.float32)(queries, keys, values, 0.4)
    unwritten = (pad(each, (0, 0, 0, spare), value=torch.nan) for each in (keys, values))
    attended = ListedAttention(visible, 9 + spare, 2 * group, 2)(queries, *unwritten, 0.4)
    torch.testing.assert_close(attended, expected)


@pytest.mark.parametrize("top_p", [0.3, 0.8, 1.0])
def test_draws_from_a_vocabulary_of_many_blocks_follow_each_rows_nucleus(top_p):
    generator = torch.Generator().manual_seed(0)
    logits = torch.full((2, 1000), -torch.inf)
    for row in logits:
        ids = [0, 63, 64, 65, 999, *torch.randint(1000, (8,), generator=generator).tolist()]
        row[ids] = torch.randn(len(ids), generator=generator)
    rows = torch.arange(8000) % 2
    drawn = sample_nucleus(logits.softmax(-1), top_p, np.random.default_rng(0), rows)
    for index, row in enumerate(logits):
        nucleus = plain_nucleus(row.log_softmax(-1), top_p)
        expected = {i: p for i, p in enumerate(nucleus.tolist()) if p}
        assert_follows(Counter(drawn[rows == index].tolist()), expected)


@given(seed=st.integers(0, 1000), size=st.sampled_from([3, 700, 5001]), count=st.integers(1, 9))
def test_the_likeliest_tokens_are_those_of_a_full_sort(seed, size, count):
    scores = torch.randn(3, size, generator=torch.Generator().manual_seed(seed))
    values, ids = likeliest(scores, count)
    assert torch.equal(values, scores.sort(descending=True).values[:, :count])
    assert torch.equal(values, scores.gather(1, ids))
