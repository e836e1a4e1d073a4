"""The short cuts that a report of many rows takes, against the plain way."""

import base64
import gc
import gzip
import json
import math
import os
import re
import sys

import numpy as np
import pytest

from bench import BenchError, run
from bench.data import Sample
from bench.metrics import BLEU, IoU, Novelty
from bench.report import write_report
from bench.report.aggregating import to_two_places
from bench.store import bulk, shares
from bench.systems import Copy, Reference, Truncate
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


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
def test_a_report_is_the_same_when_several_processes_read(tmp_path, monkeypatch):
    for seed, system in enumerate([Copy(), Truncate(), Scripted(), Reference(), Copy()]):
        last = run(
            system, Sample(), metrics=["bleu"], seed=seed, limit=10 + seed, runs_dir=tmp_path
        )
    (last.folder / "run.json").write_text("damaged")

    def report():
        write_report(tmp_path)
        return [path.read_bytes() for path in sorted(tmp_path.rglob("*")) if path.is_file()]

    alone = report()
    monkeypatch.setattr(shares, "_LEAST_SHARE", 1)
    monkeypatch.setattr(shares, "_usable_cores", lambda: 3)
    assert shares.in_shares(len, range(5)) == [2, 2, 1]
    assert report() == alone


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
def test_no_share_is_lost_unnoticed_if_its_process_dies(monkeypatch):
    monkeypatch.setattr(shares, "_usable_cores", lambda: 2)
    with pytest.raises(BenchError, match="ran out of memory"):
        shares.in_shares(lambda share: 1 in share and os._exit(1), range(200))


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
def test_a_process_that_dies_while_it_sends_is_reported_alike(monkeypatch):
    def send_a_part(connection, result):
        os.write(connection.fileno(), (100).to_bytes(4) + b"less than its 100 bytes")

    monkeypatch.setattr(shares, "_usable_cores", lambda: 2)
    monkeypatch.setattr("multiprocessing.connection.Connection.send", send_a_part)
    with pytest.raises(BenchError, match="ran out of memory"):
        shares.in_shares(len, range(200))


@pytest.mark.parametrize("was_on", [True, False])
def test_the_collector_is_left_as_it_was_found(was_on):
    (gc.enable if was_on else gc.disable)()
    try:
        with pytest.raises(KeyError), bulk.collector_paused():
            raise KeyError
        assert gc.isenabled() == was_on
    finally:
        gc.enable()
