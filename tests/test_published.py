"""Other papers' splits: their download, and UPSA's published scores."""

import hashlib

import pytest
from sacrebleu import sentence_chrf

from bench import BenchError
from bench.data import Example, QuoraDiffuSeq, QuoraUPSA
from support import read_csv

BODY = b'{"src": "Why?", "trg": "How come? "}\r\n'


@pytest.fixture
def task(server, monkeypatch):
    digest = hashlib.sha256(b"Why?\tHow come?\n").hexdigest()
    monkeypatch.setitem(QuoraDiffuSeq._sha256, "test.jsonl", digest)
    return QuoraDiffuSeq(server.url)


def test_a_download_is_checked_retried_and_kept(task, server, tmp_path):
    server.replies = [503, BODY.replace(b"Why", b"Who"), BODY]
    for _ in range(2):
        assert task.examples("test", tmp_path) == [Example(0, "Why?", ["How come?"])]
    assert server.requests == 3


def test_a_failed_download_says_where_to_put_the_file(task, tmp_path):
    with pytest.raises(BenchError, match=r"(?s)test\.jsonl could not be .*quora_diffuseq"):
        task.examples("test", tmp_path)
    (tmp_path / "quora_diffuseq/test.jsonl").write_bytes(BODY * 2)
    with pytest.raises(BenchError, match="is not the published"):
        task.examples("test", tmp_path)


def test_the_real_files_pass_their_checks(shared_data):
    splits = [(QuoraDiffuSeq(), "test"), (QuoraDiffuSeq(), "dev"), (QuoraUPSA(), "test")]
    assert [len(t.examples(split, shared_data)) for t, split in splits] == [2500, 2048, 20_000]


def test_the_second_address_is_tried_but_not_after_a_users_own(task, server, tmp_path, monkeypatch):
    monkeypatch.setattr(QuoraDiffuSeq, "_url", f"{server.url}/first")
    monkeypatch.setitem(QuoraDiffuSeq._spare_urls, "test.jsonl", f"{server.url}/second")
    server.replies = [404] * 6 + [BODY.replace(b"\r", b"")]
    with pytest.raises(BenchError, match="could not be downloaded"):
        task.examples("test", tmp_path)
    assert QuoraDiffuSeq().examples("test", tmp_path) == [Example("0", "Why?", ["How come?"])]


def test_each_of_upsas_first_references_is_nearest_to_its_own_source(shared_data):
    def misplaced(task):
        examples = task.examples("test", shared_data)[:12]
        return sum(
            max(examples, key=lambda e: sentence_chrf(e.source, own.references).score) != own
            for own in examples
        )

    assert (misplaced(QuoraUPSA()), misplaced(QuoraUPSA(as_published=True))) == (0, 9)


def test_upsas_outputs_get_their_published_scores(cli, shared_data, tmp_path):
    dropped = [f"~experiment.tables.{name}" for name in ("ours", "theirs", "diffuseq")]
    cli("experiment=literature", *dropped, f"data_dir={shared_data}", "published=false")
    ours, theirs = read_csv(tmp_path / "runs/tables/literature/table.csv")
    bleu, ibleu = (column for column in ours if column.endswith("tokenize=none"))
    assert (ours["n"], theirs["kind"], theirs[bleu]) == ("20000", "paper", "18.2100")
    for column in (bleu, ibleu):
        assert float(ours[column]) == pytest.approx(float(theirs[column]), abs=0.1)


def test_upsa_has_no_outputs_for_another_task(cli, shared_data):
    result = cli("system=upsa", "metrics=[novelty]", f"data_dir={shared_data}", succeeds=False)
    assert "has outputs for quora_upsa, not for the test split of sample" in result.stderr
