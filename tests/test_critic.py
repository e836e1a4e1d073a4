"""The critic, and the selection `checked`."""

import pytest

from bench import BenchError, Paraphraser, run
from bench.data import Example
from bench.english.rewording import is_slight_change
from bench.metrics import Novelty, Reworded
from bench.metrics.base import Conditions
from bench.metrics.credit import credit
from bench.metrics.judge.stored import read_judge
from bench.runs.scoring import MISSED
from bench.selection import CHECKED, critic, select
from bench.selection.critic.rules import broken_rule, is_reframed_request
from bench.store.folder import RunFolder
from support import Pairs, Scripted, leaderboard

SOURCE = "The bus is late."
UNLIKE, CLUMSY, LESS, MORE = (
    f"The coach is {fault}." for fault in ("unlike", "clumsy", "less", "more")
)
GOOD = "The coach is delayed."


class Readers:
    """Each fault shows by its name. "Loosely" and "nearly" are in doubt."""

    SOUND = dict.fromkeys([*critic.FLUENT, *critic.EQUAL], 0) | {"bias": 1, "closeness": 10}
    FAULTS = (
        ("clumsy", {"added_surprise_a_token": 3}),
        ("less", {"lost_detail": 50}),
        ("more", {"entailed": -40}),
        ("loosely", {"closeness": 4.2}),
        ("nearly", {"closeness": 4.9}),
    )

    def __init__(self):
        self.read = []

    def evidence(self, pairs):
        self.read += [candidate for _, candidate in pairs]
        return [None if "unlike" in text else self._of(text) for _, text in pairs]

    def _of(self, text):
        return self.SOUND | next((seen for word, seen in self.FAULTS if word in text), {})


@pytest.fixture
def readers(monkeypatch):
    readers = Readers()
    monkeypatch.setattr(critic, "load_readers", lambda device: readers)
    return readers


def first_passing(sources, candidates):
    examples = [Example(index, source) for index, source in enumerate(sources)]
    return select([CHECKED], candidates, examples, Conditions(device="cpu"))[0].choices


def writing(script, needs_critic=True):
    system = Scripted()
    system.script, system.needs_critic = script, needs_critic
    return system


def test_it_takes_the_first_that_passes_and_reads_no_further(readers):
    texts = [SOURCE, "The buses were late!", UNLIKE, CLUMSY, LESS, MORE, GOOD, "The coach is slow."]
    found = first_passing([SOURCE] * 4, [texts, [LESS], [], [GOOD]])
    assert found == [6, None, None, 0]
    assert set(readers.read) == set(texts[2:7])


def test_a_miss_is_counted_scored_as_empty_and_remembered(readers, tmp_path, monkeypatch):
    task = Pairs([[SOURCE], ["The tram is late."], ["The van is late."]])
    scripts = {"bus": [SOURCE, GOOD], "tram": [LESS], "van": []}
    system = writing(lambda source: scripts[source.split()[1]])

    def checked(limit):
        return run(system, task, metrics=[Reworded()], limit=limit, runs_dir=tmp_path).rows[-1]

    row = checked(3)
    assert (row.system, row.outputs) == ("scripted@checked", [GOOD, "", ""])
    assert (row.failed, row.remarks) == (1, {MISSED: 1})
    assert 0 < row.scores["reworded"].value == pytest.approx(credit(GOOD, SOURCE) / 3)
    assert any(f"1 {MISSED}" in line["notes"] for line in leaderboard(tmp_path))
    readers.read.clear()
    assert checked(2).outputs == [GOOD, ""] and not readers.read
    monkeypatch.setattr(critic, "EQUAL", critic.EQUAL | {"lost_detail": 0})
    assert checked(2).outputs == [GOOD, LESS]


@pytest.mark.parametrize("is_published", [True, False])
def test_only_a_published_row_keeps_an_earlier_revisions_choices(
    readers, tmp_path, monkeypatch, is_published
):
    task, system = Pairs([[SOURCE], ["The van is late."]]), writing(lambda source: [UNLIKE, GOOD])

    def checked(limit):
        options = {"metrics": [Novelty()], "selections": ["checked"], "runs_dir": tmp_path}
        [row] = run(system, task, limit=limit, **options).rows
        [notes] = [line["notes"] for line in leaderboard(tmp_path) if line["n"] == str(limit)]
        return row.outputs, f"chosen by revision {critic.REVISION - 1} of the critic" in notes

    assert checked(1) == ([GOOD], False)
    monkeypatch.setattr(RunFolder, "count_published", lambda folder: int(is_published))
    monkeypatch.setattr(critic, "REVISION", critic.REVISION + 1)
    readers.evidence = lambda pairs: [readers.SOUND] * len(pairs)
    assert checked(1) == (([GOOD], True) if is_published else ([UNLIKE], False))
    assert checked(2) == ([UNLIKE, UNLIKE], False)


def test_a_miss_adds_no_novelty(readers, tmp_path):
    task = Pairs([[SOURCE], ["The tram is late again today."]])
    system = writing(lambda source: [GOOD if source == SOURCE else LESS])
    [row] = run(system, task, metrics=[Novelty()], selections=["checked"], runs_dir=tmp_path).rows
    as_a_copy = Novelty().score([GOOD, task.examples()[1].source], task.examples())
    assert row.scores["novelty"].value == as_a_copy < 50


def test_it_is_a_default_only_for_a_system_that_needs_it(readers, tmp_path):
    def names(system, task, **options):
        rows = run(system, task, metrics=[Novelty()], runs_dir=tmp_path, **options).rows
        return [row.selection for row in rows]

    english, french = Pairs([[SOURCE]]), Pairs([["Le bus est en retard."]])
    french.lang, needy = "fr", writing(lambda source: [GOOD])
    assert names(needy, english) == ["top", "30", "45", "checked"]
    assert names(needy, english, selections=["top", 30, 45]) == ["top", "30", "45"]
    assert names(Scripted(), english) == names(needy, french) == ["top", "30", "45"]
    with pytest.raises(BenchError, match="The critic reads English"):
        names(needy, french, selections=["checked"])


@pytest.mark.parametrize(
    ("source", "candidate", "rule"),
    [
        ("It costs 40 euros.", "The price is 50 euros.", "numbers"),
        ("I bought 3 pears.", "I purchased three pears.", None),
        ("Wait fifteen days.", "Hold on for fifty days.", "numbers"),
        ("Wait fifteen days.", "Hold on for 15 days.", None),
        ("do not cancel my order", "Please do not cancel my purchase.", None),
        ("do not cancel my order", "Please cancel my purchase.", "negation"),
        ("The door opens.", "The gate doesn't open.", "negation"),
        ("I can't log in.", "I'm unable to log in.", None),
        ("It is not easy.", "It is tough.", None),
        ("has my order shipped", "Has my purchase been sent?", None),
        ("Is it warm in Oslo?", "Is the weather mild in Bergen?", "names"),
        ("Is food cheap in India?", "Is Indian food cheap?", None),
        ("The nurse left early.", "She went home early.", "persons"),
        ("Book me a room", "Can I reserve you a room?", "persons"),
        ("Members may vote.", "Only members have a vote.", "limits"),
        ("Why is it cold?", "It is cold because of the wind.", "mood"),
        ("Add milk to the list", "I'll put milk on the list", "mood"),
        ("Add milk to the list", "Could you put milk on the list?", None),
        ("Move it from checking to savings.", "Shift it from savings to checking.", "roles"),
        ("Move it from checking to savings.", "Shift it to savings from checking.", None),
        ("The dog chased the cat.", "The cat chased the dog.", "roles"),
        ("I like tea and cake.", "I enjoy cake and tea.", None),
        ("The shop is shut.", "The store is closed and", "form"),
        ("The shop is shut.", "The store is is closed.", "form"),
    ],
)
def test_its_rules(source, candidate, rule):
    assert broken_rule(candidate, source) == rule


@pytest.mark.parametrize(
    ("candidate", "expected"),
    [
        ("Can you remind me to pay?", True),
        ("I need you to remind me to pay", True),
        ("Please remind me to pay", False),
        ("I want to remind me to pay", False),
        ("Can you remind me to pay later?", False),
    ],
)
def test_a_request_in_another_frame(candidate, expected):
    assert is_reframed_request(candidate, "Remind me to pay") == expected


@pytest.mark.parametrize(
    ("candidate", "expected"),
    [
        ("The ferry only runs twice a day in winter", True),
        ("This ferry runs only twice a day during winter", True),
        ("That's the ferry which runs only twice a day in winter", True),
        ("The ferry sails only twice a day in winter", False),
        ("Only twice a day in winter the ferry runs", False),
    ],
)
def test_a_slight_change(candidate, expected):
    assert is_slight_change(candidate, "The ferry runs only twice a day in winter") == expected


def test_own_text_is_tried_again_and_a_reframed_request_comes_last(readers):
    attempts = iter(
        [["Can you cancel the trip?", "Cancel less travel"], ["Call off the trip"], ["x?"]]
    )
    paraphrase = Paraphraser(writing(lambda source: next(attempts)), attempts=3)
    assert [c.text for c in paraphrase("Cancel the trip", 3)] == [
        "Call off the trip",
        "Can you cancel the trip?",
    ]


def test_own_text_takes_what_is_in_doubt_last_and_the_soundest_of_it_first(readers):
    loose, near = "The coach is loosely timed.", "The coach nearly failed."
    attempts = iter([[loose, UNLIKE, near], [GOOD]])
    paraphrase = Paraphraser(writing(lambda source: next(attempts)), attempts=2, style="mild")
    assert [candidate.text for candidate in paraphrase(SOURCE, 4)] == [GOOD, near, loose]
    assert first_passing([SOURCE], [[loose, near, GOOD]]) == [0]


LONG = "The bus to the old harbour is late again this morning."
MILD, BOLD = (
    LONG.replace("late", "delayed"),
    "Yet again, the morning coach bound for the ancient port runs behind.",
)


@pytest.mark.parametrize(("style", "wanted"), [("mild", MILD), ("bold", BOLD), (None, BOLD)])
def test_the_style_chooses(readers, style, wanted):
    assert Paraphraser(writing(lambda _: [MILD, BOLD]), style=style)(LONG)[0].text == wanted


@pytest.mark.parametrize(("written", "calls"), [(BOLD, 1), (MILD, 2), (BOLD + " Much less.", 4)])
def test_it_writes_twice_for_the_style_and_more_only_if_nothing_is_sound(readers, written, calls):
    asked = []
    found = Paraphraser(writing(lambda source: asked.append(source) or [written]))(LONG)
    assert len(asked) == calls and len(found) == (calls < 4)


def test_a_style_turns_the_critic_on(readers):
    system = writing(lambda _: [LESS, GOOD], needs_critic=False)
    assert Paraphraser(system, style="mild")(SOURCE)[0].text == GOOD
    with pytest.raises(BenchError, match="cannot go with critic=false"):
        Paraphraser(system, style="mild", critic=False)
    with pytest.raises(BenchError, match="style"):
        Paraphraser(system, style="wild")


def test_a_kept_copy_comes_after_whatever_passes(readers):
    loose = "The coach is loosely timed."
    paraphrase = Paraphraser(writing(lambda s: [SOURCE, loose]), keep_copies=True)
    assert [candidate.text for candidate in paraphrase(SOURCE, 3)] == [loose, SOURCE]


def test_the_output_of_a_system_that_does_not_rank_comes_once(readers):
    system = writing(lambda source: [GOOD], needs_critic=False)
    system.ranked = False
    assert [candidate.text for candidate in Paraphraser(system, critic=True)(SOURCE, 2)] == [GOOD]


def test_own_text_meets_the_critic_only_if_asked_or_needed(readers):
    def first(needs_critic, **options):
        return Paraphraser(writing(lambda s: [LESS, GOOD], needs_critic), **options)(SOURCE)[0].text

    assert first(False) == first(True, critic=False) == LESS
    assert first(True) == first(False, critic=True) == GOOD


@pytest.mark.parametrize(
    ("source", "candidate", "read"),
    [
        ("so i use nltk ( v3 ) , too .", "So I run NLTK (v3) as well.", "So I use NLTK (v3), too."),
        ("so i use nltk , too .", "so i run nltk , too .", "so i use nltk , too ."),
        ("Call me when it ends.", "When it ends, ring me.", "Call me when it ends."),
    ],
)
def test_a_source_is_read_as_its_candidate_is_typed(readers, source, candidate, read):
    readers.evidence = lambda pairs: pairs
    assert critic.evidence([(source, candidate)], "cpu") == [(read, candidate)]


def test_the_critic_and_the_judge_share_no_model():
    judges = read_judge("bundled").models.values()
    assert len(judges) == 2 and set(critic.MODELS).isdisjoint(judges)


@pytest.mark.large
def test_the_real_critic():
    source = "The meeting was postponed because the manager was ill."
    faulty = [
        "The meeting was put off because the manager's son was sick.",
        "The meeting went ahead although the manager was ill.",
        "The meeting was put off.",
        "The meeting was put off because the manager was ill and the room was flooded.",
        "The meeting were put off because of manager sick was.",
    ]
    good = "The meeting was put off because the manager was sick."
    assert first_passing([source], [[*faulty, good]]) == [len(faulty)]


@pytest.mark.large
def test_a_small_llm_rewords_an_intent_and_keeps_its_slots(cli):
    source = "Switch on the lights in the [garage](room) at {time}"
    small = ("system.model=HuggingFaceTB/SmolLM2-360M-Instruct", "system.samples=16")
    lines = cli("paraphrase", *small, "n=2", "layout=long", stdin=source).stdout.splitlines()
    assert len(set(lines) - {source}) == 2
    assert all("[garage](room)" in line and "{time}" in line for line in lines)
