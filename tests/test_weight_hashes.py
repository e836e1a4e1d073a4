"""Weights in the hub's cache are hashed once, and never taken on trust."""

import hashlib
import os
import time

import pytest

from bench.core.storage import hash_file
from bench.models import files, hub

CONTENT = b"weights"
DIGEST = hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture
def reads(tmp_path, monkeypatch):
    read = []
    monkeypatch.setattr(hub.constants, "HF_ASSETS_CACHE", str(tmp_path / "assets"))
    monkeypatch.setattr(files, "hash_file", lambda path: read.append(path) or hash_file(path))
    return read


def cached(folder, content=CONTENT):
    (folder / DIGEST).write_bytes(content)
    (link := folder / "model.safetensors").symlink_to(DIGEST)
    return link


def hash_as_a_new_process(path):
    files._hash.cache_clear()
    return files.hash_unchanged(path)


def test_checked_weights_are_not_read_again(tmp_path, reads):
    path = cached(tmp_path)
    assert [hash_as_a_new_process(path) for _ in range(2)] == [DIGEST, DIGEST]
    assert len(reads) == 1


def test_an_edit_is_seen_though_it_keeps_the_size_and_the_date(tmp_path, reads):
    path = cached(tmp_path)
    assert hash_as_a_new_process(path) == DIGEST
    before = path.stat()
    while path.stat().st_ctime_ns == before.st_ctime_ns:  # The file system's clock is coarse.
        time.sleep(0.01)
        path.write_bytes(b"WEIGHTS")
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert hash_as_a_new_process(path) == hashlib.sha256(b"WEIGHTS").hexdigest()


def test_a_name_that_is_not_the_hash_is_never_believed(tmp_path, reads):
    path, expected = cached(tmp_path, b"damaged"), hashlib.sha256(b"damaged").hexdigest()
    assert [hash_as_a_new_process(path) for _ in range(2)] == [expected, expected]


def test_a_cache_that_cannot_be_written_only_costs_time(tmp_path, reads):
    (tmp_path / "assets").touch()
    path = cached(tmp_path)
    assert [hash_as_a_new_process(path) for _ in range(2)] == [DIGEST, DIGEST]
    assert len(reads) == 2
