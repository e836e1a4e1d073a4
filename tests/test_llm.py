"""Llama's layout in the engine, and `llm` on a local model."""

import shutil
from collections import Counter

import numpy as np
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st

from bench import ExampleError, Paraphraser, run
from bench.core.hardware import Hardware
from bench.data import Example, Sample
from bench.metrics import Novelty
from bench.models.files import ModelFiles
from bench.models.lm import decoding
from bench.models.lm.completion import Request, complete
from bench.models.lm.general import GeneralModel
from bench.models.lm.llama import Llama
from bench.models.lm.loading import LanguageModelFiles
from bench.models.prompting import Prompt, Sampling
from bench.models.prompting.engine import Engine
from bench.models.prompting.writer import Writer
from bench.systems import LLM
from support import on_x86
from test_other_models import EXACT, plain_score, save
from tiny import CPU, save_tokenizer

LLAMA_3 = {"rope_type": "llama3", "rope_theta": 500.0, "factor": 8.0, "low_freq_factor": 1.0}
LLAMA_3 |= {"high_freq_factor": 4.0, "original_max_position_embeddings": 16}
VARIANTS = {
    "plain": {},
    "grouped and tied": {"num_key_value_heads": 2, "tie_word_embeddings": True},
    "wide heads with biases": {"head_dim": 16, "attention_bias": True, "mlp_bias": True},
    "llama 3": {"num_key_value_heads": 1, "rope_parameters": LLAMA_3},
}
TEMPLATE = "{% for m in messages %}{{ m.role }}: {{ m.content }}\n{% endfor %}assistant:"
PAIRS = [(e.source, e.references[0]) for e in Sample().examples()[:6]]
ids = st.lists(st.integers(1, 899), min_size=1, max_size=7)


@pytest.fixture(scope="module", params=VARIANTS)
def llama(request, models, tmp_path_factory):
    folder = tmp_path_factory.mktemp("llama")
    plain = save(folder, models, "llama", **VARIANTS[request.param]).requires_grad_(False)
    for tensor in plain.parameters():
        if tensor.dim() == 1:  # Biases start at 0 and norms at 1, which would hide their absence.
            tensor += torch.randn(len(tensor)) / 4
    plain.save_pretrained(folder)
    model = LanguageModelFiles(str(folder)).load(models.vocabulary, EXACT)
    assert isinstance(model, Llama)
    return model, plain


@pytest.fixture(scope="module")
def taught(models, tmp_path_factory):
    """A Llama that has learned `PAIRS` by heart, in plain text and in a chat."""
    folder = tmp_path_factory.mktemp("taught")
    sizes = {"num_key_value_heads": 2, "hidden_size": 64, "eos_token_id": 0, "bos_token_id": None}
    save(folder, models, "llama", **sizes)
    save_tokenizer(models, folder, closes=False, chat_template=TEMPLATE)
    config = transformers.AutoConfig.from_pretrained(folder, initializer_range=0.02)
    model, encode = transformers.LlamaForCausalLM(config), models.vocabulary.encode
    rows = [encode(f"Say it.\n\n{a} = {b}\n") for a, b in PAIRS]
    rows += [[*encode(f"user: Say it.\n\n{a} =\nassistant: {b}"), 0] for a, b in PAIRS]
    batch = torch.tensor([row + [0] * (max(map(len, rows)) - len(row)) for row in rows])
    optimizer = torch.optim.Adam(model.parameters(), 0.01)
    for _ in range(120):
        optimizer.zero_grad()
        model(batch, labels=batch).loss.backward()
        optimizer.step()
    model.save_pretrained(folder)
    return folder


def llm(folder, **changes):
    settings = {"instruction": "Say it.", "prompt": "{source} =", "examples": [], "samples": 4}
    return LLM(str(folder), **settings | {"max_tokens": 60} | changes)


def trunk_of(model, start):
    trunk = model.new_cache(1, len(start), 1)
    if start:
        model.read(trunk, [start], 1)
    return trunk


@given(prompts=st.lists(ids, min_size=1, max_size=3), text=ids)
def test_a_llama_scores_as_in_transformers(llama, prompts, text):
    model, plain = llama
    expected = torch.tensor([[plain_score(plain, prompt, text)] for prompt in prompts])
    scores = decoding.continuation_log_probabilities(model, prompts, [text])
    torch.testing.assert_close(scores, expected, atol=1e-3, rtol=0)


@pytest.mark.parametrize("start", [[], [5, 6, 7]])
@pytest.mark.parametrize("cached_tokens", [1, 10**6])
def test_completions_of_one_tree_are_those_of_each_prompt_alone(
    llama, start, cached_tokens, monkeypatch
):
    (model, plain), limbs, endings = llama, [[8], [9, 10, 11, 12], [8, 13]], set(range(150))
    monkeypatch.setattr(model, "cached_tokens", cached_tokens)

    def draw(limbs):
        requests = [Request(limb, 3 + len(limb), np.random.default_rng(limb)) for limb in limbs]
        return complete(model, trunk_of(model, start), requests, 6, 0.4, 0.9, endings)

    together = draw(limbs)
    assert len({len(each.ids) for samples in together for each in samples}) > 1
    for limb, samples in zip(limbs, together, strict=True):
        assert [each.ids for each in samples] == [each.ids for each in draw([limb])[0]]
        for each in samples:
            assert endings.isdisjoint(each.ids[:-1])
            assert each.ids[-1] in endings or len(each.ids) == 3 + len(limb)
            assert each.log_p == pytest.approx(plain_score(plain, start + limb, each.ids), abs=1e-3)


def test_tokens_are_drawn_at_the_temperature(llama):
    (model, plain), request = llama, Request([9, 10], 1, np.random.default_rng(0))
    [samples] = complete(model, trunk_of(model, [5]), [request], 2000, 0.5, 1.0, ())
    expected = (plain(torch.tensor([[5, 9, 10]])).logits[0, -1] / 0.5).softmax(-1)
    for token, count in Counter(each.ids[0] for each in samples).most_common(3):
        assert count / 2000 == pytest.approx(float(expected[token]), abs=0.04)


def test_a_llama_whose_positions_stretch_runs_through_transformers(models, tmp_path):
    stretching = {"rope_type": "dynamic", "rope_theta": 1e4, "factor": 2.0}
    save(tmp_path, models, "llama", rope_parameters=stretching)
    assert isinstance(
        LanguageModelFiles(str(tmp_path)).load(models.vocabulary, EXACT), GeneralModel
    )


@pytest.mark.parametrize("chat", [False, True])
def test_the_engine_and_transformers_reply_alike(taught, chat):
    prompts = [Prompt(f"{source} =", "Say it.") for source, _ in PAIRS]
    prompts += [Prompt("Why not? =", "Say it.", [("One =", "Two")])]
    engine = Engine(LanguageModelFiles(str(taught)), EXACT, chat)
    writer = Writer(ModelFiles(taught), EXACT, plain=not chat)
    rngs = [np.random.default_rng(0)] * len(prompts)
    ours, theirs = (each.ask(prompts, Sampling(1, 0, 1, 60), rngs) for each in (engine, writer))
    assert [each.replies[0].text.strip() for each in ours[:-1]] == [answer for _, answer in PAIRS]
    for [one], [other] in ((a.replies, b.replies) for a, b in zip(ours, theirs, strict=True)):
        assert (one.text, one.fault) == (other.text, other.fault)
        assert one.log_p == pytest.approx(other.log_p, abs=1e-3)


@pytest.mark.parametrize("precision", ["float32", "bfloat16", pytest.param("int8", marks=on_x86)])
def test_a_run_writes_what_the_model_learned(taught, tmp_path, precision):
    options = {"metrics": [Novelty()], "selections": ["top"], "limit": 6, "precision": precision}
    result = run(llm(taught, boldness=0), Sample(), runs_dir=tmp_path, **options)
    assert result.rows[0].outputs == [answer for _, answer in PAIRS]


def test_another_layout_is_sampled_by_its_seed(taught, tmp_path):
    mistral = shutil.copytree(taught, tmp_path / "mistral")
    config = mistral / "config.json"
    config.write_text(config.read_text().replace("llama", "mistral").replace("Llama", "Mistral"))
    system, examples = llm(mistral, temperature=2), [Example("0", PAIRS[0][0])]
    assert not system.has_int8
    system.load(Hardware(CPU, "float32"))
    assert (
        system.generate(examples, 0) == system.generate(examples, 0) != system.generate(examples, 1)
    )


@pytest.mark.parametrize(
    ("source", "settings", "message"),
    [
        (PAIRS[0][0], {"max_tokens": 2}, "every reply cut off"),
        ("the word " * 400, {}, "too long"),
        ("Stop <|endoftext|> here", {}, "take for a command"),
    ],
    ids=["cut off", "long", "special"],
)
def test_a_source_without_a_whole_reply_fails(taught, source, settings, message):
    with pytest.raises(ExampleError, match=message):
        Paraphraser(llm(taught, **settings), critic=False, split_sentences=False)(source)


def test_a_source_sees_the_examples_of_its_mood():
    def shown(source, **settings):
        return [text for text, _ in LLM(**settings).prompt_for(source).examples]

    kinds = [shown(source) for source in ("Why now?", "Book a room", "It rained.")]
    assert all("?" in text for text in kinds[0]) and min(map(len, kinds)) >= 4
    assert sorted(text for kind in kinds for text in kind) == sorted(
        shown("Why?", match_mood=False)
    )
    assert len(shown("Why now?", examples=[["Go.", "Leave."], ["How?", "In what way?"]])) == 2


@pytest.mark.large
def test_a_real_llama_gives_the_logits_of_transformers():
    files = LanguageModelFiles("HuggingFaceTB/SmolLM2-360M-Instruct")
    row = files.vocabulary.encode(LLM().prompt_for("Why is the sky blue?").as_text())
    plain = transformers.AutoModelForCausalLM.from_pretrained(files.name, dtype=torch.float32)
    with torch.inference_mode():
        expected = plain(torch.tensor([row])).logits[0].log_softmax(-1)
        model = files.load(files.vocabulary, EXACT)
        states = model.read(model.new_cache(1, len(row), len(row)), [row], len(row))[0]
    torch.testing.assert_close(
        model.head.logits(states).log_softmax(-1), expected, atol=2e-3, rtol=0
    )
