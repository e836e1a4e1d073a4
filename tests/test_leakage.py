import json

import pytest

from bench import BenchError
from bench.data import Example, find_leakage
from test_files import json_lines, lines, save, table, workbook

EXAMPLES = [
    Example("pair", 'Is it "late", now?', ["How late is it?"]),
    Example("source", "Why is the café shut?", ["What shut the café?"]),
    Example("apart", "Who left?", ["Who has gone?"]),
    Example("clean", "What is love?", ["Define love."]),
]
ROWS = [
    ['"an open quote', "Who left?"],
    ["how late is it ?", 'IS IT "LATE", NOW'],
    ["Why is the café shut?", "What is love like?"],
    ["Who has gone?", "Nobody."],
]
FILES = {
    "a.csv": table([["q1", "q2"], *ROWS]),
    "a.ssv": table(ROWS, delimiter=";").encode("cp1252"),
    "a.tsv": lines(map("\t".join, ROWS)).encode("utf-16"),
    "a.txt": lines(map(" ||| ".join, ROWS)),
    "broken cells.csv": table([[cell.replace(" ", "\n", 1) for cell in row] for row in ROWS]),
    "a.jsonl": json_lines({"src": a, "more": {"trg": [b]}} for a, b in ROWS),
    "a.json": json.dumps(ROWS, indent=1),
    "wrapped.json": json.dumps({"data": ROWS}),
    "columns.json": json.dumps({side: [row[side] for row in ROWS] for side in (0, 1)}),
    "lists.csv": table([a, [b, "other"]] for a, b in ROWS),
    "moses.tsv": lines(map("\t".join, ROWS)).replace('"', " &quot; "),
    "a.xlsx": workbook(ROWS[:2], ROWS[2:]),
}


@pytest.mark.parametrize("name", FILES)
def test_sentences_are_found_in_any_layout(tmp_path, name):
    found = find_leakage(EXAMPLES, [save(tmp_path, name, FILES[name])])
    assert (found.sources, found.references) == (["pair", "source", "apart"], ["pair", "apart"])
    assert (found.either, found.pairs) == (found.sources, ["pair"])


def test_two_files_go_line_for_line(tmp_path):
    paths = [save(tmp_path, str(side), lines(row[side] for row in ROWS)) for side in (0, 1)]
    assert find_leakage(EXAMPLES, paths).pairs == ["pair"]


def test_an_empty_file_is_not_called_clean(tmp_path):
    with pytest.raises(BenchError, match="is empty"):
        find_leakage(EXAMPLES, [save(tmp_path, "a", "\n")])


def test_the_command_finds_all_of_diffuseqs_test_set_in_quoras_file(cli, shared_data):
    path = shared_data / "quora/quora_duplicate_questions.tsv.gz"
    result = cli("leakage", "task=quora_diffuseq", f"data_dir={shared_data}", f"input={path}")
    assert result.stdout.splitlines()[-1].split()[-2:] == ["2500", "100.0%"]
