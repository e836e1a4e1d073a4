"""`bench.score`."""

import threading

import numpy as np
import pandas as pd
import pytest

import bench
from bench import BenchError
from bench.data import Sample
from bench.metrics import BLEU, BERTScore, Metric
from bench.models.files import ModelFiles
from bench.store.folder import RunFolder
from releases import command

EXAMPLES = Sample().examples()
SOURCES, REFERENCES = [e.source for e in EXAMPLES], [e.references[0] for e in EXAMPLES]
OUTPUTS = [" ".join(text.split()[1:]) + " " for text in REFERENCES[:-1]] + [""]
METRICS = ["sari", "bleu", "chrf_source", "novelty", "rougeL"]


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def score(outputs=OUTPUTS, sources=SOURCES, references=REFERENCES, metrics=METRICS, **options):
    return bench.score(outputs, sources=sources, references=references, metrics=metrics, **options)


@pytest.mark.parametrize("normalize", [False, True])
def test_it_equals_the_command_line_to_the_last_digit(tmp_path, normalize):
    scores = score(references=[e.references for e in EXAMPLES], normalize=normalize)
    assert not list(tmp_path.iterdir())
    (tmp_path / "o.txt").write_text("\n".join(OUTPUTS) + "\n", "utf-8")
    metrics = f"metrics=[{','.join(METRICS)}]"
    command("system=outputs", "system.path=o.txt", metrics, f"normalize={normalize}")
    [(_, row)] = RunFolder(*tmp_path.glob("runs/sample/*")).all_scores()
    for ours, theirs in zip(scores.values(), row.metrics.values(), strict=True):
        for key in ("value", "low", "high", "signature"):
            assert getattr(ours, key) == getattr(theirs, key)
    assert list(scores) == METRICS
    assert np.mean(scores["sari"].per_example) == pytest.approx(scores["sari"].value)


def test_a_metric_that_runs_apart_is_measured_beside_the_others():
    meeting = threading.Barrier(2, timeout=30)

    class Here(Metric):
        def statistics(self, outputs, examples):
            meeting.wait()
            return [1] * len(outputs)

    class Apart(Here):
        runs_apart = True

    class Broken(Apart):
        def statistics(self, outputs, examples):
            raise BenchError("Its program failed.")

    assert list(score(metrics=[Here(), Apart()])) == [Here().name, Apart().name]
    with pytest.raises(BenchError, match="Its program failed"):
        score(metrics=["sari", Broken()])


def test_columns_arrays_and_generators_are_lists():
    frame = pd.DataFrame({"o": OUTPUTS, "s": SOURCES, "r": REFERENCES, "r2": np.nan})
    frame.loc[49, "o"], frame.index = None, range(100, 150)
    assert (
        score(frame.o, frame.s, frame.r) == score(frame.o, frame.s, frame[["r", "r2"]]) == score()
    )
    assert score(iter(OUTPUTS), np.array(SOURCES), [(text,) for text in REFERENCES]) == score()
    with pytest.raises(BenchError, match="different orders"):
        score(frame.o.sort_values(), frame.s)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"outputs": "One text."}, "outputs is one string"),
        ({"references": "One text."}, "references is one string"),
        ({"sources": set(SOURCES)}, "got set"),
        ({"references": [REFERENCES]}, "as sacreBLEU takes them"),
        (
            {"outputs": OUTPUTS[:2], "sources": SOURCES[:2], "references": [REFERENCES[:2]] * 2},
            "sacre",
        ),
        ({"outputs": OUTPUTS[1:]}, "49 outputs for 50 sources"),
        ({"references": REFERENCES[1:]}, "49 items of references for 50"),
        ({"outputs": [[1, 2]] * 50}, r"outputs\[0\]: expected text"),
        ({"references": None}, "sari needs references"),
        ({"metrics": ["sarii"]}, "Did you mean 'sari'"),
        ({"dismiss": ["all"]}, "kind of warning"),
    ],
)
def test_what_cannot_be_meant_is_refused(arguments, message):
    with pytest.raises(BenchError, match=message):
        score(**arguments)


def test_as_many_references_as_examples_are_taken_as_given():
    pairs = [[text, text] for text in REFERENCES[:2]]
    assert score(REFERENCES[:2], SOURCES[:2], pairs, [BLEU()])["bleu"].value == 100


def test_it_runs_the_checks(caplog):
    [warning] = score().warnings
    assert "1 of 50 outputs are empty" in warning and warning in caplog.text
    for outputs, kind in [(REFERENCES[::-1], "order"), (REFERENCES, "gold")]:
        with pytest.raises(BenchError, match=rf"dismiss=\[{kind}\]"):
            score(outputs)
        assert score(outputs, dismiss=[kind]).warnings == []


def test_a_model_stays_loaded(encoders, monkeypatch):
    first = score(metrics=[BERTScore(str(encoders.bert), layer=1)])
    monkeypatch.setattr(ModelFiles, "open", None)
    assert score(metrics=[BERTScore(str(encoders.bert), layer=1)]) == first
