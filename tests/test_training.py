import gzip
import json
import math

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from bench import BenchError
from bench.core.hardware import Hardware
from bench.models.lm import decoding
from bench.models.lm.loading import LanguageModelFiles
from bench.training import backward_lm
from bench.training.corpus import Corpus, Document, hold_out, read_documents
from bench.training.evaluation import evaluate, evaluation_windows
from bench.training.windows import WindowMix, WindowSampler
from tiny import CPU

EXACT = Hardware(CPU, "float32")


def scores_of(model_folder):
    return json.loads((model_folder.parent / "training.json").read_text())["scores"]


@pytest.mark.parametrize(("base", "rank"), [("roberta", 8), ("forward", 8), ("forward", 0)])
def test_the_exported_model_has_the_loss_that_training_reports(models, tmp_path, base, rank):
    changes = {"base": str(getattr(models, base)), "rank": rank, "test_text": str(models.text)}
    folder = models.recipe(steps=30, **changes).train(tmp_path, 0, "cpu", "float32")
    model = LanguageModelFiles(str(folder)).load(models.vocabulary, EXACT)
    corpus = Corpus(read_documents(models.text), models.vocabulary)
    windows = evaluation_windows(corpus, 8).flip(1).tolist()
    total = sum(decoding.continuation_log_probabilities(model, [w[:1]], [w[1:]]) for w in windows)
    loss = -total.item() / (8 * 79)
    assert loss == pytest.approx(scores_of(folder)["test_text"]["backward"]["loss"], abs=0.005)
    assert loss < math.log(len(models.vocabulary)) - 0.3


def test_a_tuned_gpt2_prefers_to_read_right_to_left(models):
    model = models.load("reversed_gpt2")
    text = models.vocabulary.encode(' "Why do cats sleep so much during the day?"')
    rightwards, leftwards = (
        decoding.continuation_log_probabilities(model, [ids[:1]], [ids[1:]])
        for ids in (text, text[::-1])
    )
    assert leftwards > rightwards + len(text)


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_resumed_training_equals_unbroken_training(
    models, tmp_path, monkeypatch, caplog, precision
):
    recipe, batch = models.recipe(checkpoint_every=4), WindowSampler.batch

    def interrupted(sampler, seed, step):
        if step == 7:
            raise KeyboardInterrupt
        return batch(sampler, seed, step)

    unbroken = recipe.train(tmp_path / "unbroken", 0, "cpu", precision)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(WindowSampler, "batch", interrupted)
        recipe.train(tmp_path / "resumed", 0, "cpu", precision)
    resumed = recipe.train(tmp_path / "resumed", 0, "cpu", precision)
    assert "from step 4 of 12" in caplog.text
    expected, actual = (load_file(f / "adapter.safetensors") for f in (unbroken, resumed))
    torch.testing.assert_close(actual, expected, atol=0, rtol=0)


def test_the_command_trains_from_plain_gzipped_text_and_prints_the_model(models, cli, tmp_path):
    lines = [json.loads(line)["text"] for line in models.text.read_text().splitlines()]
    (tmp_path / "mine.txt.gz").write_bytes(gzip.compress("\r\n".join(lines).encode("utf-16")))
    small = [f"recipe.base={models.roberta}", f"recipe.forward={models.forward}", "recipe.steps=2"]
    result = cli("train", "recipe=backward_lm", "recipe.texts=mine.txt.gz", *small)
    assert LanguageModelFiles(str(tmp_path / result.stdout.strip())).is_adapter


def test_held_out_and_excluded_documents_are_never_trained_on(models, tmp_path, monkeypatch):
    texts = [f"Document number {i} says a few plain words." for i in range(200)]
    path = tmp_path / "text.jsonl"
    path.write_text("".join(json.dumps({"text": t}) + "\n" for t in [*texts * 2, "On Quora, ..."]))
    corpora = []

    def spy(documents, vocabulary):
        corpora.append({document.body for document in documents})
        return Corpus(documents, vocabulary)

    monkeypatch.setattr(backward_lm, "Corpus", spy)
    models.recipe(texts=str(path), steps=1).train(tmp_path, 0, "cpu", "float32")
    training, held_out = corpora
    assert held_out and not training & held_out
    assert training | held_out == set(texts)


def test_one_document_is_all_trained_on():
    assert hold_out([Document("", "text")]) == ([Document("", "text")], [])


def test_copy_loss_is_measured_on_the_repeated_span():
    def copier(ids):
        """Loss 0 for a token seen earlier in the window, and 1 otherwise."""
        rows = ids.tolist()
        return torch.tensor([[float(r[t] not in r[:t]) for t in range(1, len(r))] for r in rows])

    assert evaluate(copier, torch.arange(160).view(2, 80), EXACT) == {"loss": 1, "copy_loss": 0}


@pytest.mark.parametrize(("title_share", "repeat_share"), [(0, 0), (1, 0), (0, 1)])
def test_windows_hold_what_their_shares_promise(models, title_share, repeat_share):
    body = " ".join(f"w{i}" for i in range(300))
    corpus = Corpus([Document("How do bees find their hive?", body)], models.vocabulary)
    corpus.ids = np.arange(1, len(models.vocabulary))  # No token twice, unless a window repeats it.
    corpus.starts, title = np.array([0, len(corpus.ids)]), corpus.titles[0].tolist()
    mix = WindowMix([64], 640, title_share, repeat_share)
    windows = WindowSampler([corpus], [1], models.vocabulary, mix).batch(seed=0, step=1).tolist()
    assert np.shape(windows) == (10, 64)
    for window in windows:
        assert (title in (window[: len(title)], window[-len(title) :])) == bool(title_share)
        if not title_share:
            assert (len(set(window)) < 64) == bool(repeat_share)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"texts": "missing.txt"}, "No such file"),
        ({"rank": 0}, "is for a GPT-2"),
        ({"window_lengths": [400]}, "298 at most"),
        ({"exclude": "."}, "no text to train on"),
        ({"steps": 0}, "recipe.steps must be"),
    ],
)
def test_bad_recipes_name_their_cause(models, tmp_path, changes, message):
    with pytest.raises(BenchError, match=message):
        models.recipe(**changes).train(tmp_path, 0, "cpu", "float32")
