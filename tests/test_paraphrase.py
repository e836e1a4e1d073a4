"""Paraphrasing one's own text: the Python API, the command, and the files that it reads."""

import csv
import gzip
import io
import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bench import BenchError, Paraphraser
from bench.files import text as text_files
from bench.paraphrase.reading import parse_user_text
from bench.systems import ReflectiveDecoding
from own_files import rendered
from support import Scripted

SOURCE = "Is the old bus running late today?"
CANDIDATES = [
    SOURCE,
    "is the old bus  running late today ?",
    "Is the old bus running late today, then?",
    "Is the old bus running late today then?",
    "Will the coach be delayed?",
]
TEXTS = ["Où est le café?", 'She said, "no; never".']
CSV = 'id,text\n1,Où est le café?\n2,"She said, ""no; never""."\n'


def paraphrases(n, **options):
    system = Scripted()
    system.script = lambda source: CANDIDATES
    return [(c.text, c.score) for c in Paraphraser(system, **options)(SOURCE, n=n)]


def parse(data, suffix="", field=None, n=1):
    data = text_files.unpack(io.BytesIO(data), "input")
    return parse_user_text(data, f"input.{suffix}", "auto", field, n)


def sources(texts):
    return [passage.text for passage in texts.passages]


def test_copies_and_near_duplicates_are_dropped():
    assert paraphrases(1) == [(CANDIDATES[2], -2)]
    assert paraphrases(5) == [(CANDIDATES[2], -2), (CANDIDATES[4], -4)]
    assert paraphrases(1, keep_copies=True) == [(SOURCE, 0)]
    assert paraphrases(5, threshold=0.3) == [(CANDIDATES[4], -4)]


def test_texts_go_to_a_system_in_its_blocks_and_get_what_they_would_alone():
    texts, system = [f"Is bus {number} late?" for number in range(7)], Scripted()
    alone = list(map(Paraphraser(system, protect=False), texts))
    system.block_size, system.blocks = 3, []
    assert list(Paraphraser(system, protect=False).each(texts)) == alone
    assert list(map(len, system.blocks)) == [3, 3, 1] and all(alone)


def test_with_a_store_it_resumes_and_without_one_it_writes_nothing(tmp_path, monkeypatch):
    def script(source):
        if source == stop_at:
            raise KeyboardInterrupt
        return [f"Say: {source}"]

    def work(texts, setting=0, **options):
        system = Scripted(setting)
        system.script = script
        found = list(Paraphraser(system, **options).each(texts))
        return found, [example.source for block in system.blocks for example in block]

    monkeypatch.chdir(tmp_path)
    texts, stop_at = ["Go home.", "Stay here.", "Come back."], None
    unbroken, _ = work(texts)
    assert all(unbroken) and not list(tmp_path.iterdir())
    stop_at = texts[1]
    with pytest.raises(KeyboardInterrupt):
        work(texts, store="kept")
    stop_at = None
    assert work(texts, store="kept") == (unbroken, texts[1:])
    assert work(texts, store="kept") == (unbroken, [])
    assert work(["Sit down.", *texts], store="kept")[1] == ["Sit down."]
    assert work(texts, store="kept", seed=1)[1] == work(texts, 1, store="kept")[1] == texts


def test_a_store_tells_two_classes_of_one_name_apart(tmp_path):
    for module in ("one", "other"):
        system = type("Mine", (Scripted,), {"__module__": module})()
        system.script = lambda source, module=module: [f"Say {module}: {source}"]
        assert module in Paraphraser(system, store=tmp_path)("Go home.")[0].text


def test_the_command_gives_a_line_for_a_line_as_the_api_does(models, cli):
    lines = ["Why do cats sleep so much?", "", "word " * 300, "Is São Paulo larger?"]
    result = cli(
        "paraphrase", "system=rd", *models.overrides(), stdin="\r\n".join(lines), succeeds=False
    )
    paraphrase = Paraphraser(ReflectiveDecoding(**models.settings()))
    first, last = (paraphrase(line)[0].text for line in (lines[0], lines[3]))
    assert result.stdout.split("\n") == [first, "", lines[2], last, ""]
    assert "Line 3 failed: too long" in result.stderr


def test_json_lines_keep_their_fields_and_gain_scored_paraphrases(models, cli):
    record = {"id": 7, "question": "Why do cats sleep so much?", "tags": {"pet": [True, None]}}
    options = ["system=rd", "n=5", "field=question", *models.overrides(samples=30, entropy=12)]
    output = json.loads(cli("paraphrase", *options, stdin=json.dumps(record)).stdout)
    added = output.pop("paraphrases")
    assert output == record
    assert len({each["text"] for each in added} - {record["question"]}) == 5
    assert added == sorted(added, key=lambda each: -each["score"])


def test_a_table_keeps_its_columns_in_any_locale(cli, tmp_path):
    (tmp_path / "in.csv").write_bytes(CSV.encode("cp1252"))
    env = os.environ | {"PYTHONIOENCODING": "ascii"}
    output = cli("paraphrase", "system=copy", "input=in.csv", "store=kept", env=env).stdout
    [kept] = tmp_path.glob("kept/copy-*/*/candidates.jsonl")
    assert len(kept.read_bytes().splitlines()) == 2
    assert list(csv.reader(io.StringIO(output))) == [
        ["id", "text", "paraphrase", "paraphrase_score", "paraphrase_unchanged"],
        ["1", TEXTS[0], TEXTS[0], "", "true"],
        ["2", TEXTS[1], TEXTS[1], "", "true"],
    ]


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(TEXTS),
        CSV,
        'id, text\n1, Où est le café?\n2, "She said, ""no; never""."\n',
        'id;Text \n1;Où est le café?\n;\n2;"She said, ""no; never""."\n',
        "My export\n\nid\tSOURCE\n1\tOù est le café?\n\n2\t" + TEXTS[1],
        "\n\n".join(json.dumps({"text": text}, ensure_ascii=False) for text in TEXTS),
    ],
    ids=["text", "csv", "spaced", "semicolons", "titled tsv", "jsonl"],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_files_as_people_save_them(text, encoding):
    for ending in ("\n", "\r\n", "\r"):
        data = text.replace("\n", ending).encode(encoding)
        assert sources(parse(data)) == sources(parse(gzip.compress(data))) == TEXTS


@pytest.mark.parametrize(
    "lines",
    [
        ["I read the title, text, and notes.", "text", "one\u2028line\x0cstill"],
        ["First line", "Second line", "Call, text, or email us"],
        ["Call, text, or email us", "Second line"],
        [],
    ],
)
def test_sentences_are_not_mistaken_for_a_header_or_split_at_odd_characters(lines):
    assert sources(parse("\n".join(lines).encode())) == lines


def test_what_may_be_a_table_with_no_known_column_is_warned_of(caplog):
    parse(b"id, question\n1, Why?\n")
    assert "If it is a table, set field=" in caplog.text


def test_unquoted_tab_separated_text_keeps_its_rows_and_quotes():
    lines = ["id\ttext", '1\t"Open', '2\t"Whole"', '3\tIt is 5"']
    table = parse("\n".join(lines).encode(), "tsv")
    assert sources(table) == ['"Open', '"Whole"', 'It is 5"']
    assert rendered(table, 1, [('"All"', -1.0)]) == '2\t"Whole"\t"All"\t-1.0\tfalse\n'


def test_a_single_column_may_hold_commas():
    table = parse(b"text\nYes, please\n", "csv")
    assert rendered(table, 0, [("Yes", None)]) == '"Yes, please",Yes,,false\n'


cells = st.text(' ab,;"\té\n=', max_size=6)


@given(st.lists(st.tuples(cells, cells), max_size=4))
def test_the_users_cells_come_back_unchanged(pairs):
    rows = [[str(index), text, note] for index, (text, note) in enumerate(pairs)]
    csv.writer(file := io.StringIO()).writerows([["id", "text", "note"], *rows])
    table = parse(file.getvalue().encode(), "csv")
    output = table.heading + "".join(rendered(table, index, []) for index in range(len(rows)))
    assert [row[:3] for row in csv.reader(io.StringIO(output))][1:] == rows


def test_a_paraphrase_is_never_a_formula():
    table = parse(b"id,text\n1,a\n", n=2)
    assert table.heading.endswith("paraphrase_2,paraphrase_score_2,paraphrase_unchanged\n")
    assert rendered(table, 0, [("=1+1", -2.5)]) == "1,a,'=1+1,-2.5,,,false\n"


@pytest.mark.parametrize(
    ("data", "suffix", "message"),
    [
        (b'{"text": "a"}\n{"text": ', "", "line 2: not valid JSON"),
        (b'{"text": "a"}\n{"other": "b"}', "", "line 2: expected text"),
        (b'[{"text": "a"}]', "", "one JSON object a line"),
        (b"id,question,kind\n1,a,text\n2,b,c\n", "csv", "no header with a column called source"),
        (b"source,text\nwiki,Why?\n", "csv", "both source and text"),
        (b'{"source": "wiki", "text": "Why?"}', "", "both source and text"),
        (b"id,text\n1,yes, please\n", "csv", "line 2: 3 cells under a header of 2"),
        (b'id,text\n1,"never closed\n2,b\n', "csv", "unexpected end of data"),
        (b"text,paraphrase\na,b\n", "csv", "already has a column"),
        (b"PK\x03\x04\x00\x00\x08\x00\x00", "", "a zip file other than xlsx"),
        (b"\x89PNG\x00\x00\x08\x00\x00", "", "not a text file"),
        (gzip.compress(b"some text")[:-5], "", "damaged gzip"),
        (gzip.compress(b"a" * 2**21), "", "over the limit of 1 MiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_input_that_cannot_be_read_is_refused(monkeypatch, data, suffix, message):
    monkeypatch.setattr(text_files, "MAX_BYTES", 2**20)
    with pytest.raises(BenchError, match=message):
        parse(data, suffix)
