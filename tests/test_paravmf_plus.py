"""`paravmf_plus` and the bundled models. The sentences are model-written."""

import re
import shutil

import pytest

from bench import BenchError, Paraphraser, run
from bench.runs.scoring import BY_RULES_ALONE, COPIED
from bench.selection import critic
from bench.systems import CheckedRewording, Pivot, ZeroShot
from bench.systems.paravmf.typed_text import as_typed
from support import ROOT, Pairs, leaderboard, records

STORED = ROOT / "tests/stored/paravmf_format_1"
EASY = ["I do not know if the shop is open.", "We should start the work today."]


@pytest.fixture
def soundness(monkeypatch):
    """The critic's models give 0.9 to a rewording of the first easy sentence, and else 0.6."""
    read = []

    def of(pairs, device):
        read.extend(pairs)
        return [0.9 if source == EASY[0] else 0.6 for source, _ in pairs]

    monkeypatch.setattr(critic, "soundness", of)
    return read


def outputs(system, sources, runs_dir, lang="en"):
    task = Pairs([[source] for source in sources])
    task.lang = lang
    return run(system, task, metrics=[], runs_dir=runs_dir, precision="float32")


@pytest.mark.parametrize("head", ["vmf", "softmax"])
def test_a_bundled_model_keeps_the_language_and_translates(head, tmp_path):
    english, french = "My sister has a red car.", "Ma sœur a une voiture rouge."
    assert outputs(ZeroShot(head=head), [english], tmp_path).rows[0].outputs == [english]
    assert (
        "voiture rouge" in outputs(ZeroShot(head=head), [french], tmp_path, "fr").rows[0].outputs[0]
    )
    [record] = records(outputs(Pivot(head=head), [english], tmp_path).folder)
    assert record["details"]["pivot"].startswith("Ma sœur a une voiture")
    assert re.match("My sister has a .*car", record["candidates"][0]["text"])


def test_the_bundled_model_keeps_names_and_numbers_that_it_never_saw(tmp_path):
    lines = (ROOT / "benchmarks/new_text/names.txt").read_text("utf-8").splitlines()
    found = outputs(ZeroShot(), [re.sub(r"[][]", "", line) for line in lines], tmp_path)
    kept = [
        all(re.search(rf"\b{re.escape(fact)}\b", output) for fact in re.findall(r"\[(.*?)]", line))
        for line, output in zip(lines, found.rows[0].outputs, strict=True)
    ]
    assert len(kept) == 100 and sum(kept) >= 95


def test_a_checkpoint_of_format_1_still_opens():
    source = "The wolf follows the horse."
    assert Paraphraser(ZeroShot(STORED), precision="float32")(source)[0].text == source


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [('"format": 1', '"format": 9', "from a newer"), ('"width"', '"wide"', "architecture.width")],
)
def test_an_edited_checkpoint_is_refused_by_its_fault(tmp_path, old, new, message):
    config = shutil.copytree(STORED, tmp_path / "model") / "paravmf.json"
    config.write_text(config.read_text().replace(old, new))
    with pytest.raises(BenchError, match=message):
        Paraphraser(ZeroShot(config.parent))


def test_its_one_row_has_what_is_over_its_own_limit_and_else_copies(soundness, tmp_path):
    [row] = outputs(CheckedRewording(), EASY, tmp_path).rows
    assert {source for source, _ in soundness} == set(EASY)
    assert row.outputs == [soundness[0][1], EASY[1]] and row.outputs[0] != EASY[0]
    assert (row.system, row.empty, row.remarks) == ("paravmf_plus", 0, {COPIED: 1})
    soundness.clear()
    assert outputs(CheckedRewording(), EASY, tmp_path).rows == [row] and not soundness


def test_a_paragraph_gets_the_choices_of_a_run_and_a_miss_is_a_copy(soundness, tmp_path):
    alone = outputs(CheckedRewording(), EASY, tmp_path).rows[0].outputs
    paraphrase = Paraphraser(CheckedRewording(), precision="float32")
    assert paraphrase(" ".join(EASY))[0].text == " ".join(alone)
    assert [each.text for each in paraphrase(EASY[1], n=3)] == [EASY[1]]
    assert EASY[0] not in [each.text for each in paraphrase(EASY[0], n=50)]


def test_odd_texts_and_one_too_long_to_read_stay_as_they_are(soundness, tmp_path):
    odd = ["?!", "so on " * 200, "Hi", "=1+1", "<script>alert(1)</script>", "日本語 の 文。"]
    [row] = outputs(CheckedRewording(), [*odd, EASY[0]], tmp_path).rows
    assert (row.outputs[:-1], row.failed) == (odd, 0) and "know" in row.outputs[-1]


def test_french_gets_the_rules_alone_and_says_so(soundness, tmp_path, caplog):
    source = "Il chante lorsque le soleil se lève."
    [row] = outputs(CheckedRewording(), [source], tmp_path, "fr").rows
    assert row.outputs != [source] and BY_RULES_ALONE in leaderboard(tmp_path)[0]["notes"]
    paraphrase = Paraphraser(CheckedRewording(lang="fr"), precision="float32")
    assert [paraphrase(source)[0].text] == row.outputs
    assert "rules alone" in caplog.text and not soundness
    with pytest.raises(BenchError, match="reads English"):
        Paraphraser(ZeroShot(lang="fr"), critic=True)


@pytest.mark.parametrize(
    ("candidate", "is_kept"),
    [
        ("Elle ne cède jamais 2000 voitures à Paul.", True),
        ("Elle ne vend souvent 2000 voitures à Paul.", False),
        ("Nous ne vend jamais 2000 voitures à Paul.", False),
        ("Elle ne vend jamais 1999 voitures à Paul.", False),
        ("Elle ne vend jamais 2000 voitures à Henri.", False),
        ("Elle ne cède jamais 2000 voitures à Paul ?", False),
        ("Elle ne cède jamais 2000 voitures à Paul", False),
        ("Elle ne vendre jamais 2000 voitures à Paul.", False),
        ("Elle ne vend jamais 2000 voitures de Paul.", False),
        ("Elle ne cède jamais 2000 bagnoles à Paul.", False),
    ],
)
def test_the_rules_for_french(candidate, is_kept):
    source = "Elle ne vend jamais 2000 voitures à Paul."
    assert critic.keeps_the_rules(source, candidate, "fr") == is_kept


@pytest.mark.parametrize(
    ("source", "output", "typed"),
    [
        ("R&D meets at 12:30.", "At 12: 30, R & D meets: 30 go.", "At 12:30, R&D meets: 30 go."),
        ("I use C++, not C#.", "I do not use C #, but C + +.", "I do not use C#, but C++."),
        ("See a.org/b?c=1.", "Read a.org / b? C = 1.", "Read a.org/b?c=1."),
        ("It is well-known.", "It is well @-known \ufffd here.", "It is well-known here."),
        ("how do i cook", "How can I cook?", "How can I cook"),
    ],
)
def test_an_output_is_written_as_its_source_was_typed(source, output, typed):
    assert as_typed(output, source) == typed


@pytest.mark.parametrize("head", ["vmf", "softmax"])
def test_a_bundled_model_stops_without_a_final_mark_and_keeps_an_acronym(head, tmp_path):
    sources = [
        "The best way to learn French",
        "What is the best way to work",
        "IT people are nice.",
    ]
    assert outputs(ZeroShot(head=head), sources, tmp_path).rows[0].outputs == sources
