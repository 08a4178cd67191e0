"""Input above the size limit is rejected in bounded memory. The limit is lowered for speed."""

import gzip
import os
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pytest

import zoo
from zoo.io import opening

MEMBER_BYTES, MEMBER_COUNT = 2**20, 32
MEMBER = gzip.compress(b"oak elm\n" * (MEMBER_BYTES // 8))


@pytest.fixture(autouse=True)
def lower_size_limit(monkeypatch):
    monkeypatch.setattr(opening, "MAX_BYTES", MEMBER_BYTES * MEMBER_COUNT)


def measure_rejection_bytes(read_path, path):
    """Return the peak memory of `read_path(path)`, which must raise the size limit's error."""
    tracemalloc.start()
    try:
        with pytest.raises(zoo.InputError, match=f"{path.name}.*limit of 2 GB"):
            read_path(path)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_gzip_above_limit_is_rejected_without_being_loaded(tmp_path):
    # The trailer gives only the last member's size, which is 1.
    (path := tmp_path / "a.txt.GZ").write_bytes(MEMBER * MEMBER_COUNT + gzip.compress(b"x"))
    assert measure_rejection_bytes(zoo.read, path) < opening.MAX_BYTES / 4


def test_stream_rejects_one_long_line_without_loading_it(tmp_path):
    member = gzip.compress(b"oak elm " * (MEMBER_BYTES // 8))
    (path := tmp_path / "a.txt.gz").write_bytes(member * (MEMBER_COUNT + 1))
    assert measure_rejection_bytes(zoo.stream, path) < opening.MAX_BYTES / 2


def test_gzip_at_limit_is_read_whole(tmp_path):
    (path := tmp_path / "a.txt.gz").write_bytes(MEMBER * MEMBER_COUNT)
    with opening.read_whole_text(path) as content:
        assert len(content) == opening.MAX_BYTES


def test_truncated_gzip_is_reported_as_truncated(tmp_path):
    (path := tmp_path / "a.txt.gz").write_bytes(MEMBER[:-20])
    with pytest.raises(zoo.InputError, match="Cannot read .*a.txt.gz.*ended before"):
        zoo.read(path)


def test_gzip_fifo_is_read_once_and_limited(tmp_path, monkeypatch):
    os.mkfifo(path := tmp_path / "a.txt.gz")
    with ThreadPoolExecutor(1) as pool:
        written = pool.submit(path.write_bytes, MEMBER)
        with opening.read_whole_text(path) as content:
            assert len(content) == MEMBER_BYTES
        written.result()
        monkeypatch.setattr(opening, "MAX_BYTES", MEMBER_BYTES - 1)
        pool.submit(path.write_bytes, MEMBER)
        with pytest.raises(zoo.InputError, match="limit of 2 GB"):
            zoo.read(path)
