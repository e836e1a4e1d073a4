"""`recipe=judge`, on the real judgements and with tiny random models."""

import copy
import json

import pytest
import torch
from safetensors.torch import load_file

import tiny_encoders
from bench import BenchError
from bench.core.text import wording
from bench.data import MRPC, MSCOCO, Example, ParaBank2, ParaSCI, Quora, WikiAnswers
from bench.data.judgements import REPORT, SETS, read_set
from bench.metrics import Fluency, Meaning
from bench.training import JudgeRecipe
from bench.training.judge.lessons import KINDS

pytestmark = pytest.mark.large


@pytest.fixture(scope="module")
def recipe(encoders, shared_data):
    return JudgeRecipe(
        data_dir=str(shared_data),
        texts=[str(shared_data / "english/cooking_questions.jsonl.gz")],
        never=[],
        lessons=dict.fromkeys(KINDS, 1500),
        fluency_lessons={"cola": 50},
        base=str(encoders.deberta),
        embedder=str(encoders.bert),
        rank=2,
        adapted_layers=2,
        steps=4,
        fluency_steps=2,
        batch_tokens=600,
        learning_rate=0.01,
        checkpoint_every=2,
        calibration_size=30,
    )


def test_it_learns_no_sentence_that_is_reported_on(recipe, shared_data):
    taught = {wording(text) for leg in recipe._drawn(0) for lesson in leg for text in lesson.texts}
    kept = [
        text for name in SETS for row in read_set(name, REPORT, shared_data) for text in row.texts
    ]
    for task in (
        Quora(),
        MSCOCO(),
        WikiAnswers(),
        ParaBank2(),
        ParaSCI(),
        ParaSCI("arxiv"),
        MRPC(),
    ):
        sources = [example.source for example in task.examples("test", shared_data)]
        assert all(recipe._unseen.holds_any([source]) for source in sources if wording(source))
        kept += sources
    assert len(taught) > 10_000
    assert taught.isdisjoint(filter(None, map(wording, kept)))


def test_it_makes_a_judge_that_scores_and_makes_the_same_one_again(recipe, tmp_path):
    one, other = (recipe.train(tmp_path / name, precision="float32") for name in "ab")
    assert Meaning(one).describe() == Meaning(other).describe()
    meaning, fluency = (load_file(one / f"{name}.safetensors") for name in ("meaning", "fluency"))
    assert meaning["layers.2.mix.up"].any()
    assert not meaning["layers.2.mix.up"].equal(fluency["layers.2.mix.up"])
    for metric in (Meaning(one), Fluency(one)):
        assert 0 < metric.score(["Where is the box?"], [Example(0, "Where is my parcel?")]) < 100
    scores = json.loads((one.parent / "training.json").read_text())["scores"]
    assert set(scores["meaning"]) == {"equal", "bold", "different", "close"}
    assert "cola" in scores["fluency"] and "choices" in scores["closeness"]


def test_it_goes_on_from_an_earlier_judge(recipe, encoders, tmp_path):
    still, earlier = copy.copy(recipe), recipe.train(tmp_path, precision="float32")
    still.start_from, still.learning_rate = str(earlier), 1e-9
    later = still.train(tmp_path, precision="float32")
    for name in ("meaning.safetensors", "fluency.safetensors"):
        torch.testing.assert_close(load_file(later / name), load_file(earlier / name))
    still.start_from = str(tiny_encoders.build_judge(tmp_path / "other", encoders))
    with pytest.raises(BenchError, match="another base, rank or adapted_layers"):
        still.train(tmp_path)
