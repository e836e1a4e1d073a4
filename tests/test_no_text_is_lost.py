"""Whatever a system writes, and however the command ends, all of a user's text is still there."""

import csv
import io
import json
import os
import subprocess
import textwrap
import threading

import pytest

import support
from bench import BenchError, ExampleError, Paraphraser
from bench.data import Sample
from bench.english.language import foreign_language
from bench.paraphrase.output_file import OutputFile
from bench.selection import critic
from bench.systems import Copy, Truncate, ZeroShot
from own_files import rewriting, swapping, through
from support import Scripted

PARAGRAPH = (
    "The old ferry to Ghent was cancelled this morning because the wind was too strong for it. "
    "We waited on the quay with Maria Lopez until noon, and then we took the old train instead."
)


def test_a_text_with_no_paraphrase_comes_out_as_it_went_in_and_is_marked():
    paraphraser = Paraphraser(Truncate())
    assert through(paraphraser, "Really?\n\nGo home now\n") == "Really?\n\nGo home\n"
    table = through(paraphraser, "text\nReally?\nGo home now\n", "a.csv")
    rows = [
        (r["paraphrase"], r["paraphrase_unchanged"]) for r in csv.DictReader(io.StringIO(table))
    ]
    assert rows == [("Really?", "true"), ("Go home", "false")]
    marked = [{"text": "Really?", "score": None, "unchanged": True}]
    for content, n in (('{"text": "Really?"}', 1), ("Really?", 2)):
        assert json.loads(through(paraphraser, content, n=n))["paraphrases"] == marked


def test_a_result_has_a_text_and_the_reason_if_that_is_the_source():
    def script(source):
        if source == "Hard.":
            raise ExampleError("too hard")
        return {"Blank.": [" "], "Go.": ["Leave."]}[source]

    results = rewriting(script).results(["Go.", "Blank.", "Hard.", "Go. Blank.", "`code`"])
    assert [(r.text, r.unchanged, r.has_failed, r.sentences_left) for r in results] == [
        ("Leave.", None, False, 0),
        ("Blank.", "no candidate passed", False, 0),
        ("Hard.", "too hard", True, 0),
        ("Leave. Blank.", None, False, 1),
        ("`code`", None, False, 0),
    ]
    assert Paraphraser(Truncate())("Really?") == []
    assert next(Paraphraser(Copy()).results(["Go."])).unchanged == "the system copied it"


@pytest.mark.parametrize("options", [{}, {"protect": False, "split_sentences": False}])
@pytest.mark.parametrize(
    ("source", "short", "whole"),
    [
        (
            "The meeting was postponed because the manager was ill.",
            "The meeting was put off.",
            "The boss's illness delayed the meeting.",
        ),
        ("We will go out, unless it rains.", "We will go out.", "Barring rain, we will go out."),
        (
            "Police closed the bridge following heavy storms overnight.",
            "Police shut the bridge.",
            "Heavy overnight storms made police shut the bridge.",
        ),
    ],
)
def test_no_clause_vanishes(source, short, whole, options):
    found = rewriting(lambda _: [short, whole], **options)(source, 2)
    assert [candidate.text for candidate in found] == [whole]


def test_no_sentence_vanishes_from_a_text_that_is_not_split():
    assert not rewriting(lambda _: ["The bus is late."], split_sentences=False)(
        "The bus is delayed. We will walk."
    )


def test_a_long_text_is_split_and_protected_like_a_short_one():
    seen, data = [], "QUJD" * 1000
    text = "The old {city} train is here. " * 20 + " " * 50_000 + f"The old key is {data} now."
    [found] = swapping({"old": "new"}, seen)(text)
    assert found.text == text.replace("old", "new")
    assert set(seen) == {"The old Denver train is here.", "The old key is example.com now."}


def test_a_long_sentence_is_cut_between_its_clauses():
    seen, clause = [], "the old ferry left the harbour before the first light of the morning came"
    text = f"Then {clause}" + f", and {clause}" * 3 + f"; {clause}" * 4 + "."

    def script(source):
        seen.append(source)
        return [source.replace("old", "new").capitalize().rstrip(".") + "."]

    assert rewriting(script)(text)[0].text == text.replace("old", "new")
    assert 1 < len(seen) < 5 and all(len(each.split()) <= 60 for each in seen)


@pytest.mark.parametrize("width", [24, 33, 40, 57, 72, 80, 100])
@pytest.mark.parametrize("indent", ["", "    ", "> "])
def test_a_wrapped_paragraph_is_reworded_in_whole_sentences(width, indent):
    seen, wrapped = [], textwrap.indent(textwrap.fill(PARAGRAPH, width), indent)
    found = through(swapping({"old": "new"}, seen), f"Book it\n\n{wrapped}\nGo home.\n")
    assert seen == ["Book it", *PARAGRAPH.replace(". ", ".\n").split("\n"), "Go home."]
    assert found == f"Book it\n\n{wrapped}\nGo home.\n".replace("old", "new")


@pytest.mark.parametrize(
    "lines",
    [
        ["book a table for two tonight", "play some jazz in the kitchen", "what time is it now?"],
        ["Book a table for two people tonight", "Play some jazz in the kitchen."],
        ["Book a table for two people tonight", "what is the weather like in Rome?"],
        ["A man rides a wave on a surfboard", "Two dogs play in the deep snow."],
        ["what is the kettle made of", "turn the kitchen lights on", "who is it for"],
        ["- buy milk on the way home", "- call the dentist about it."],
    ],
)
def test_one_text_a_line_stays_so(lines):
    seen = []
    through(swapping({}, seen), "\n".join(lines))
    assert seen == [line.removeprefix("- ") for line in lines]


def test_a_line_may_be_broken_before_a_name():
    seen = []
    through(swapping({}, seen), "Last summer we all sailed from Dover to\nCalais.")
    assert seen == ["Last summer we all sailed from Dover to Calais."]


def test_format_text_joins_no_lines_and_the_long_layout_gives_a_paragraph_one():
    seen, wrapped = [], textwrap.fill(PARAGRAPH.partition(". ")[0] + ".", 40)
    through(swapping({}, seen), wrapped, form="text")
    assert seen == wrapped.split("\n")
    assert through(swapping({"old": "new"}), wrapped, layout="long").count("\n") == 1


def english_only():
    system = Scripted()
    system.languages, system.script = lambda: ["en"], lambda source: [f"Now {source}"]
    return Paraphraser(system)


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Je veux aller à Paris demain.", "fr"),
        ("Der Zug hat heute Verspätung.", "de"),
        ("¿Dónde está la estación de tren más cercana?", "es"),
        ("Jeg vil gerne bestille et bord for to personer", "da"),
        ("Tôi muốn đặt một bàn cho hai người", "vi"),
        ("Как пройти к вокзалу?", "ru"),
        ("我想明天去巴黎。", "zh"),
    ],
)
def test_another_language_is_left_as_it_is_and_what_knows_it_is_named(caplog, text, language):
    assert list(english_only().each([text, text])) == [[], []]
    assert caplog.text.count(f"system=llm system.lang={language}") == 1
    assert ("system=paravmf" in caplog.text) == (language == "fr")
    assert foreign_language(text, ["en", language]) is None


def test_a_short_text_goes_by_the_file_around_it_and_english_in_it_is_still_reworded():
    french = "Je ne sais pas où est la gare.\nVraiment ?\nElle est partie avec le chien.\n"
    assert through(english_only(), f"{french}It is here.\n") == f"{french}Now It is here.\n"
    mixed = "It is late. Je ne sais pas où est la gare."
    assert english_only()(mixed)[0].text == f"Now {mixed}"


def test_a_system_of_two_languages_does_not_translate(caplog):
    class Both(Scripted):
        def __init__(self, lang):
            super().__init__()
            self.script = lambda source: [f"Alors {source}"]

        languages = staticmethod(ZeroShot().languages)

    text = "Je ne sais pas où est la gare."
    assert Paraphraser(Both("fr"))(text) and not Paraphraser(Both("en"))(text)
    assert "use system.lang=fr." in caplog.text


def test_english_with_odd_names_is_english():
    texts = [text for e in Sample().examples() for text in (e.source, *e.references)]
    texts += [
        *("Play Despacito by Luis Fonsi", "set an alarm", "Order a pizza margherita", "42", ""),
        *("Szczepan Brzęczyszczykiewicz sells kielbasa daily", "Serve crème brûlée tonight"),
        *("Leonardo da Vinci painted Ginevra de' Benci", "Les Misérables opens tomorrow"),
        *(
            "Владимир Иванов called",
            "Who is محمد بن عبد الله بن عبد المطلب?",
            "chili con carne tips",
        ),
        *('Translate "je ne sais pas où elle est"', "siobhan ni bhraonain plays uilleann pipes"),
    ]
    assert not [text for text in texts if foreign_language(text, ["en"])]


def test_a_killed_command_resumes_and_asks_for_nothing_twice(chat, cli, tmp_path):
    lines = [f"The {thing} is late again" for thing in ("bus", "train", "ferry", "bus", "post")]
    (tmp_path / "in.txt").write_text("\n".join(lines))
    arguments = [
        *("paraphrase", "input=in.txt", "output=out.txt", "critic=false", "system=llm"),
        *(f"system.base_url={chat.url}", "system.model=m", "system.samples=1"),
        "system.concurrency=1",
    ]
    asked, answer, is_waiting, is_killed = [], chat.answer, threading.Event(), threading.Event()

    def answer_but_the_third(request):
        asked.append(next(each for each in lines if each in json.dumps(request)))
        if len(asked) == 3:
            is_waiting.set()
            is_killed.wait()
            return 500, {}, ""
        return answer(request)

    chat.answer = answer_but_the_third
    with subprocess.Popen([*support.COMMAND, *arguments], cwd=tmp_path) as process:
        support.wait_until(lambda: is_waiting.is_set() or process.poll() is not None)
        process.kill()
    is_killed.set()
    assert not (tmp_path / "out.txt").exists()
    for _ in range(2):
        assert cli(*arguments, "protect=false", fresh=True).stdout == ""
        assert asked == [*lines[:3], lines[2], lines[4]]
    written = (tmp_path / "out.txt").read_text().splitlines()
    assert [line.split()[::-1] for line in written] == [line.split() for line in lines]


def test_with_a_store_the_critic_reads_nothing_twice(tmp_path, monkeypatch):
    read = []
    monkeypatch.setattr(
        critic, "soundness", lambda pairs, _: read.extend(pairs) or [1] * len(pairs)
    )
    texts = ["The coach is delayed.", "The coach runs behind."]

    def work(n):
        return rewriting(lambda _: texts, critic=True, store=tmp_path)("The bus is late.", n)

    assert work(1) == work(1) != [] and len(read) == 1
    assert len(work(2)) == 2


def test_the_output_never_replaces_the_input_or_a_file_of_the_users(tmp_path):
    source, target = tmp_path / "in.srt", tmp_path / "new/out.srt"
    source.write_text("mine")
    (tmp_path / "link.srt").symlink_to(source)
    os.link(source, tmp_path / "twin.srt")

    def output(path):
        return OutputFile(path, source.stat(), "srt", None)

    for name in ("in.srt", "link.srt", "twin.srt"):
        with pytest.raises(BenchError, match="is the input"):
            output(tmp_path / name)
    for name, message in {"out.csv": "will be srt", ".": "not a plain file"}.items():
        with pytest.raises(BenchError, match=message):
            output(tmp_path / name)
    for content in (b"first", b"second"):
        output(target).write(content)
        assert target.read_bytes() == content
    begun = output(target)
    target.write_text("edited")
    for attempt in (lambda: output(target), lambda: begun.write(b"third")):
        with pytest.raises(BenchError, match="left alone"):
            attempt()
    assert (source.read_text(), target.read_text()) == ("mine", "edited")
