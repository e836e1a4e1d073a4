"""The short cuts that a report of many rows takes, against the plain way."""

import base64
import gc
import gzip
import json
import math
import re

import numpy as np
import pytest

from bench import run
from bench.metrics import BLEU, IoU, Novelty
from bench.report import write_report
from bench.report.aggregating import to_two_places
from bench.store.bulk import collector_paused
from bench.systems import Copy
from support import Pairs, Scripted


def pieces_of(page):
    found = re.findall(r'type="application/gzip" id="(.*?)">(.*?)<', page.read_text("utf-8"))
    return {name: json.loads(gzip.decompress(base64.b64decode(data))) for name, data in found}


def test_rounding_is_pythons_at_every_tie_and_size():
    rng = np.random.default_rng(0)
    ties = (np.arange(-10_000, 10_000) + 0.5) / 100
    sizes = rng.normal(size=5000) * 10.0 ** rng.integers(-5, 20, 5000)
    values = np.concatenate([ties, np.nextafter(ties, 0), sizes, [math.inf]])
    assert to_two_places(values) == [round(value, 2) for value in values.tolist()]
    assert to_two_places(np.array([math.nan])) == [None]


def test_the_page_gives_each_row_its_own_outputs_and_their_scores(tmp_path):
    rng, words = np.random.default_rng(0), ["a", "red", "fox", "runs", "home", "née"]
    task = Pairs([[" ".join(rng.choice(words, 5)) for _ in range(2)] for _ in range(30)])
    # Their statistics are the same, and their scores are not.
    metrics = [BLEU(), BLEU(smooth="none"), BLEU(max_order=2), Novelty(), IoU()]
    expected, scripted = {}, Scripted()
    scripted.script = lambda text: [text.replace("red", "fox") + " \ud83d"]
    options = {"selections": ["top"], "dismiss": ["marks"]}
    for system in (Copy(), scripted):
        for n in (12, 30):
            result = run(system, task, metrics=metrics, limit=n, runs_dir=tmp_path, **options)
            [row] = result.rows
            scores = {m.column: m.segment_scores(row.outputs, result.examples) for m in metrics}
            rounded = {name: [round(value, 2) for value in each] for name, each in scores.items()}
            expected[row.system, n] = list(row.outputs), rounded
    pieces = pieces_of(write_report(tmp_path)[-1])
    shown = [(pieces[f"outputs-{number}"], pieces[f"scores-{number}"]) for number in range(4)]
    assert shown == [expected[key] for key in sorted(expected)]


@pytest.mark.parametrize("was_on", [True, False])
def test_the_collector_is_left_as_it_was_found(was_on):
    (gc.enable if was_on else gc.disable)()
    try:
        with pytest.raises(KeyError), collector_paused():
            raise KeyError
        assert gc.isenabled() == was_on
    finally:
        gc.enable()
