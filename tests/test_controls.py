import re

import pytest

from bench import BenchError, Paraphraser, run
from bench.data import Quora, Sample
from bench.metrics import SARI
from bench.systems import Garble, Inflect, Swap, Telegraph, Truncate, Unrelated
from support import Pairs


def outputs(system, task, folder, **options):
    return run(system, task, metrics=[], runs_dir=folder, **options).rows[0].outputs


@pytest.mark.parametrize(
    ("system", "lang", "source", "expected"),
    [
        (Truncate(), "en", "How do I learn chess?", "How do I learn?"),
        (
            Inflect(),
            "en",
            "Is a bus faster than I’m on trains?",
            "Was the bus faster than I am on train?",
        ),
        (Swap(), "en", "Can a dog outrun a horse?", "Can a horse outrun a dog?"),
        (Garble(), "en", "The end.", "End the."),
        (Truncate(), "fr", "Où est la gare ?", "Où est la ?"),
        (Truncate(), "en", "Thanks!", ""),
        (Telegraph(), "en", "What’s the best way to get to the US, if I can?", "best way get US,?"),
        (Telegraph(), "fr", "Où est l'arc-en-ciel de la ville ?", "arc-en-ciel ville ?"),
    ],
)
def test_words_are_dropped_or_changed(tmp_path, system, lang, source, expected):
    task = Pairs([[source]])
    task.lang = lang
    assert outputs(system, task, tmp_path) == [expected]


def test_unrelated_gives_another_source_whatever_the_limit(tmp_path):
    sources = [example.source for example in Sample().examples()]
    drawn = outputs(Unrelated(), Sample(), tmp_path / "all")
    assert set(drawn) <= set(sources) and all(map(str.__ne__, drawn, sources))
    assert outputs(Unrelated(), Sample(), tmp_path / "few", limit=3) == drawn[:3]
    assert outputs(Unrelated(), Sample(), tmp_path, seed=1) != drawn
    assert outputs(Unrelated(), Pairs([["Hi!"], ["hi"], ["Bye"]]), tmp_path)[:2] == ["Bye", "Bye"]


def test_unrelated_needs_other_sources(tmp_path):
    with pytest.raises(BenchError, match="two different sources"):
        outputs(Unrelated(), Pairs([["Hi!"], ["hi"]]), tmp_path)
    with pytest.raises(BenchError, match="only in a run"):
        Paraphraser(Unrelated())


def test_sari_pays_for_dropping_the_last_word(shared_data, tmp_path):
    result = run(Truncate(), Quora(), metrics=[SARI()], data_dir=shared_data, runs_dir=tmp_path)
    assert result.rows[0].scores["sari"].value == pytest.approx(33.9, abs=0.1)


@pytest.mark.parametrize("system", [Swap(), Garble()])
def test_reordering_keeps_every_word_and_never_copies(tmp_path, system):
    for output, example in zip(
        outputs(system, Sample(), tmp_path), Sample().examples(), strict=True
    ):
        ours, theirs = (re.findall(r"\w+", text.lower()) for text in (output, example.source))
        assert ours != theirs and sorted(ours) == sorted(theirs)
