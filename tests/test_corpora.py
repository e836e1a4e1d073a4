"""Parallel corpora and the PARAvMF paper's tasks: made-up archives on loopback, then real files."""

import gzip
import hashlib
import io
import tarfile
import zipfile

import pytest

from bench import BenchError
from bench.core.text import wording
from bench.data import IWSLT, ParaNMT, Tatoeba, iwslt, tatoeba
from bench.data.base import pairs_hash
from bench.data.parallel import OpusSample, UserCorpus
from bench.files import text as text_files


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return data.getvalue()


def tarred(files):
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w:gz") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return data.getvalue()


@pytest.mark.parametrize("whole", [0, 2**20])
def test_small_and_large_files_give_the_same_pairs(tmp_path, monkeypatch, whole):
    monkeypatch.setattr(text_files, "_READ_WHOLE_BYTES", whole)
    (tmp_path / "en").write_bytes("\ufeffSummer\r\nA\u2028B\r\n\r\n".encode())
    (tmp_path / "fr").write_bytes(gzip.compress("Été\nC".encode()))
    (tmp_path / "tsv").write_text("Summer\tÉté\tCC BY\n\nA\u2028B\tC\n", "utf-8")
    for names in (["en", "fr"], ["tsv"]):
        corpus = UserCorpus([tmp_path / name for name in names])
        assert list(corpus.pairs()) == [("Summer", "Été"), ("A\u2028B", "C")]
    for content, lines in ((b"a\rb\r", ["a", "b"]), (b"a\rb\nc\r\n", ["a\rb", "c"])):
        (tmp_path / "cr").write_bytes(content)
        assert list(text_files.stream_lines(tmp_path / "cr")) == lines
    with pytest.raises(BenchError, match=r"fr has 2 lines, but .*tsv has 3"):
        list(UserCorpus([tmp_path / "fr", tmp_path / "tsv"]).pairs())
    with pytest.raises(BenchError, match="line 1: expected a tab"):
        list(UserCorpus([tmp_path / "fr"]).pairs())


def test_an_opus_corpus_is_fetched_once_and_sampled_in_step(server, tmp_path):
    sides = {
        f"x.en-fr.{lang}": "".join(f"{lang}{i}\n" for i in range(100)) for lang in ("fr", "en")
    }
    server.replies = [b"not a zip", zipped(sides)]
    first, second = (list(OpusSample(tmp_path, "x", "v1", 10, server.url).pairs()) for _ in "12")
    assert first == second and len(set(first)) == 10 and server.requests == 2
    assert all(english == "en" + french[2:] for english, french in first)


def test_iwslt_comes_out_of_its_nested_archive(server, tmp_path, monkeypatch):
    files = {
        "fr-en/IWSLT16.TED.dev2010.fr-en.fr.xml": '<doc><seg id="1"> R&D &amp; thé </seg>'.encode(),
        "fr-en/train.tags.fr-en.en": b"<url>x</url>\nA &amp; B\n",
        "fr-en/train.tags.fr-en.fr": b"<url>x</url>\nA et B\n",
    }
    archive = tarred({"2016-01/texts/fr/en/fr-en.tgz": tarred(files)})
    monkeypatch.setattr(iwslt, "MD5", hashlib.md5(archive).hexdigest())
    monkeypatch.setitem(iwslt.SHA256, ("dev", "fr"), pairs_hash([["R&D & thé"]]))
    server.replies = [archive[:-9], archive]
    assert [e.source for e in IWSLT("fr", server.url).examples("dev", tmp_path)] == ["R&D & thé"]
    assert list(iwslt.IWSLTCorpus(tmp_path, url=server.url).pairs()) == [("A & B", "A et B")]
    with pytest.raises(BenchError, match=r"does not hold IWSLT16\.TED\.tst2013"):
        IWSLT("fr", server.url).examples("test", tmp_path)


def test_iwslt_comes_as_single_files_and_a_cut_one_is_not_kept(server, tmp_path, monkeypatch):
    monkeypatch.setattr(iwslt, "URL", server.url + "/")
    monkeypatch.setitem(iwslt.SEGMENTS, "dev2010", 2)
    monkeypatch.setitem(iwslt.SHA256, ("dev", "en"), pairs_hash([["One."], ["Two."]]))
    whole = b'<doc><seg id="1"> One. </seg><seg id="2"> Two. </seg></doc>'
    server.replies = [whole[:35], whole]
    assert [e.source for e in IWSLT().examples("dev", tmp_path)] == ["One.", "Two."]

    monkeypatch.setattr(iwslt, "TRAINING_PAIRS", 2)
    server.replies = [b"<url>x</url>\nA\n"] * 3
    with pytest.raises(BenchError, match=r"(?s)has 1 sentences.*wit3\.fbk\.eu/2016-01"):
        iwslt.IWSLTCorpus(tmp_path).files()
    server.replies = [b"<url>x</url>\nA\nB\n", b"<url>x</url>\nC\nD\n"]
    assert list(iwslt.IWSLTCorpus(tmp_path).pairs()) == [("A", "C"), ("B", "D")]


def test_tatoeba_takes_only_the_release_that_its_splits_are_made_from(
    server, tmp_path, monkeypatch
):
    pairs = [(f"This is sentence number {i}.", f"Phrase {i}.") for i in range(9)]
    monkeypatch.setattr(tatoeba, "SHA256", pairs_hash(pairs))
    monkeypatch.setattr(tatoeba, "HELD_OUT", 2)
    server.replies = [
        zipped({"fra.txt": "".join(f"{a}\t{b}\n" for a, b in p)}) for p in (pairs[1:], pairs)
    ]
    assert len(Tatoeba("fr", server.url).examples("test", tmp_path)) == 2
    assert len(list(tatoeba.TatoebaCorpus(tmp_path, server.url).pairs())) == 5


def test_the_real_tasks_have_their_sizes(shared_data):
    tasks = [(IWSLT(), "test"), (IWSLT("fr"), "test"), (IWSLT("fr"), "dev"), (ParaNMT(), "sample")]
    assert [len(t.examples(split, shared_data)) for t, split in tasks] == [2331, 2331, 887, 10_000]
    assert sum(1 for _ in iwslt.IWSLTCorpus(shared_data, sample=True).pairs()) == 28_072


def test_no_tatoeba_test_sentence_is_trained_on(shared_data):
    seen = {wording(side) for pair in tatoeba.TatoebaCorpus(shared_data).pairs() for side in pair}
    for lang in ("en", "fr"):
        tested = {
            wording(example.source) for example in Tatoeba(lang).examples("test", shared_data)
        }
        assert len(tested) == 1000 and not tested & seen


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ('"Say ""hi""."\tSalue.\nGo.\tVa.', 'Say "hi".'),
        ('"Hi."\t"Salut."\n"Go."\t"Va."', "Hi."),
        ('"Hi."\t"Salut."\nGo.\tVa.', '"Hi."'),
        ('"Hi," he said.\tSalut.\nGo.\tVa.', '"Hi," he said.'),
    ],
)
def test_a_spreadsheets_quotes_are_undone_and_a_texts_own_stay(tmp_path, text, first):
    (tmp_path / "pairs.tsv").write_text(text)
    assert [one for one, _ in UserCorpus([tmp_path / "pairs.tsv"]).pairs()] == [first, "Go."]
