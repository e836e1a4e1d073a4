"""Start tokens, dates in chat templates and output layers, against `transformers`."""

import json
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file
from tokenizers import ByteLevelBPETokenizer, processors

from bench import BenchError, Paraphraser
from bench.core.hardware import Hardware
from bench.data import Example, Sample
from bench.models import hub
from bench.models.files import ORIGIN, ModelFiles, announce_downloads
from bench.models.lm import decoding
from bench.models.lm.loading import LanguageModelFiles
from bench.models.prompting import Prompt, Sampling
from bench.models.prompting.encoding import PromptEncoder
from bench.models.prompting.engine import load_local
from bench.systems import LLM, FixedGPT2
from bench.systems.baselines.abductive import first_sentence
from bench.training.hub_student import HubStudent

EXACT = Hardware(torch.device("cpu"), "float32")
TEMPLATE = "{{ bos_token }}{% for m in messages %}{{ m.content }} {% endfor %}Answer:"
KINDS = ["gemma", "llama", "gpt2"]


def save(folder, kind, has_start=True, template=TEMPLATE):
    inner = ByteLevelBPETokenizer()
    texts = [example.source for example in Sample().examples()]
    inner.train_from_iterator(texts, 300, special_tokens=["<eos>", "<bos>"], show_progress=False)
    if has_start:
        inner.post_processor = processors.TemplateProcessing("<bos> $A", None, [("<bos>", 1)])
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=inner._tokenizer, bos_token="<bos>", eos_token="<eos>"
    )
    tokenizer.chat_template = template
    tokenizer.save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4}
    if kind != "gpt2":
        sizes |= {"intermediate_size": 48, "num_key_value_heads": 4, "head_dim": 8}
    ids = {"vocab_size": 300, "eos_token_id": 0, "bos_token_id": 1, "pad_token_id": 0}
    config = transformers.AutoConfig.for_model(
        kind, initializer_range=0.3, tie_word_embeddings=True, **sizes, **ids
    )
    transformers.AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    return transformers.AutoTokenizer.from_pretrained(folder)


def logits(folder, ids):
    model = transformers.AutoModelForCausalLM.from_pretrained(folder).requires_grad_(False)
    return model(torch.tensor([ids])).logits[0]


def score(folder, prompt, ids):
    log_p = logits(folder, prompt + ids)[len(prompt) - 1 : -1].log_softmax(-1)
    return float(log_p[range(len(ids)), ids].sum())


def assert_scores_alike(folder, tokenizer):
    files, texts, ending = LanguageModelFiles(str(folder)), ["Why is it so?", "How"], [40, 41, 42]
    model, prompts = files.load(files.vocabulary, EXACT), list(map(files.vocabulary.encode, texts))
    expected = [score(folder, tokenizer(text).input_ids, ending) for text in texts]
    scores = decoding.continuation_log_probabilities(model, prompts, [ending])[:, 0].tolist()
    scores += decoding.branch_log_probabilities(model, prompts[0], [ending]).tolist()
    assert scores == pytest.approx([*expected, expected[0]], abs=1e-3)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("has_start", [True, False])
def test_a_model_scores_after_its_start_token(tmp_path, kind, has_start):
    tokenizer = save(tmp_path, kind, has_start)
    assert (tokenizer("a").input_ids[0] == 1) == has_start
    assert_scores_alike(tmp_path, tokenizer)


@pytest.mark.parametrize("kind", KINDS)
def test_an_infilling_is_sampled_after_the_start_token(tmp_path, kind):
    tokenizer = save(tmp_path, kind)
    system = FixedGPT2(tmp_path, "{first} {second}", top_p=0.001, length=6)
    system.load(EXACT)
    [generation] = system.generate([Example(0, "It rained.\nI was wet.")], 0)
    ids, banned = tokenizer("It rained. I was wet.").input_ids, system._files.vocabulary.banned
    for _ in range(6):
        allowed = logits(tmp_path, ids)[-1].index_fill(0, torch.tensor(banned), -torch.inf)
        ids.append(int(allowed.argmax()))
    assert generation.candidates[0].text == first_sentence(tokenizer.decode(ids[-6:]))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("is_chat", [True, False])
def test_a_prompt_has_its_start_token_once(tmp_path, kind, is_chat):
    ids = save(tmp_path, kind)("Why is it? Answer:" if is_chat else "Why is it?").input_ids
    respondent = load_local(ModelFiles(tmp_path), EXACT, is_chat)
    [asked] = respondent.ask(
        [Prompt("Why is it?")], Sampling(1, 0, 1, 1), [np.random.default_rng()]
    )
    expected = float(logits(tmp_path, ids)[-1].log_softmax(-1).max())
    assert asked.replies[0].log_p == pytest.approx(expected, abs=1e-3)


def test_a_tuned_model_reads_the_start_token_if_its_training_did(tmp_path):
    tokenizer = save(tmp_path, "gemma")
    student = HubStudent(ModelFiles(tmp_path), "{source}", EXACT)
    [pair] = student.encode([("Why is it?", "How come?")])
    assert pair.ids == tokenizer("Why is it? How come?").input_ids
    found = []
    for origin in (student.origin("pairs"), {"base": "gemma", "text": "pairs"}):
        (tmp_path / ORIGIN).write_text(json.dumps(origin))
        found.append(LanguageModelFiles(str(tmp_path)))
        assert found[-1].start_ids == ([1] if len(found) == 1 else [])
    assert found[0].fingerprint != found[1].fingerprint


def test_a_chat_template_writes_one_date_on_every_day(tmp_path):
    dated = '{% if strftime_now is defined %}{{ strftime_now("%d %b %Y") }}{% endif %}'
    tokenizer = save(tmp_path, "llama", template=dated + TEMPLATE)
    ids = PromptEncoder(ModelFiles(tmp_path), True, 100).encode(Prompt("Why?"))
    assert tokenizer.decode(ids) == "26 Jul 2024<bos>Why? Answer:"


@pytest.mark.parametrize("kind", ["llama", "gpt2"])
@pytest.mark.parametrize("stored", ["another layer", "the same layer", "that layer alone"])
def test_a_tied_checkpoints_own_output_layer_is_used(tmp_path, kind, stored):
    tokenizer = save(tmp_path, kind, has_start=False)
    tensors = load_file(path := tmp_path / "model.safetensors")
    [name] = (name for name in tensors if "wte" in name or "embed_tokens" in name)
    layer = tensors.pop(name) if stored == "that layer alone" else tensors[name].clone()
    tensors["lm_head.weight"] = layer.flip(0) if stored == "another layer" else layer
    save_file(tensors, path, {"format": "pt"})
    assert_scores_alike(tmp_path, tokenizer)
    is_marked = "own_output_layer" in LLM(str(tmp_path)).fingerprint()
    assert is_marked == (stored == "another layer")


def test_downloads_are_named_before_they_start(monkeypatch, caplog):
    def download(model, filename, revision):
        raise OSError("no network")

    monkeypatch.setattr(hub, "hf_hub_download", download)
    monkeypatch.setattr(hub, "get_hf_file_metadata", lambda url: SimpleNamespace(size=3.42e9))
    system = LLM("some/model")
    with pytest.raises(BenchError, match="could not be fetched"):
        Paraphraser(system, critic=False)
    assert "Downloading 3.4 GB" in caplog.text and "some/model (3.4 GB)" in caplog.text


def test_a_model_that_is_here_is_not_announced(tmp_path, caplog):
    save(tmp_path, "llama")
    announce_downloads([str(tmp_path)])
    assert "Downloading" not in caplog.text
