"""Rotated sets, logs that change under a query, and files that fail halfway."""

import bz2
import gzip
import lzma
import random
import shutil
import time

import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet
import pytest

from warre.core.errors import StorageError
from warre.exec.job import Job

CODECS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda data: pa.compress(data, "zstd", asbytes=True),
}


def run(session, sql):
    return [row for frame in session.execute(sql).frames() for row in frame.rows()]


@pytest.fixture
def log(session, tmp_path):
    (tmp_path / "logs").mkdir()
    path = tmp_path / "logs/app.log"
    path.write_text("1\n2\n")
    run(session, f"CREATE TABLE t (n INT) LOCATION '{path}*'")
    return path


@pytest.mark.parametrize("codec", CODECS)
def test_a_codec_is_known_by_its_bytes(session, log, codec):
    members = CODECS[codec](b"10\n") + CODECS[codec](b"") + CODECS[codec](b"20")
    for name in (f"1.{codec}", f"2.{codec.upper()}", "3", "4.gzip"):
        log.with_name(f"app.log.{name}").write_bytes(members)
    assert run(session, "SELECT sum(n) FROM t") == [(123,)]


def grow(log):
    log.write_text("1\n2\n300\n")


def rename(log):
    log.rename(log.with_name("app.log.1"))
    log.write_text("400\n500\n")


def copy_and_truncate(log):
    shutil.copy(log, log.with_name("app.log.1"))
    log.write_text("400\n500\n")


def before_each_task(monkeypatch, action):
    new_context, waiting = Job._new_context, [action]

    def after_action(*arguments):
        while waiting:
            waiting.pop()()
        return new_context(*arguments)

    monkeypatch.setattr(Job, "_new_context", after_action)


@pytest.mark.parametrize("change", [grow, rename, copy_and_truncate])
def test_a_query_reads_the_log_that_it_listed(session, log, monkeypatch, change):
    before_each_task(monkeypatch, lambda: change(log))
    assert run(session, "SELECT sum(n) FROM t") == [(3,)]


@pytest.mark.parametrize("written", [0, 12, None])
def test_a_log_that_is_being_compressed_counts_once(session, log, monkeypatch, written):
    plain, archive = log.with_name("app.log.1"), log.with_name("app.log.1.gz")
    plain.write_text("10\n")
    archive.write_bytes(gzip.compress(b"10\n")[:written])

    def finish(_):
        monkeypatch.undo()
        archive.write_bytes(gzip.compress(b"10\n"))
        plain.unlink()

    monkeypatch.setattr(time, "time_ns", lambda: archive.stat().st_ctime_ns)
    monkeypatch.setattr(time, "sleep", finish)
    assert run(session, "SELECT sum(n) FROM t") == [(13,)]


@pytest.mark.parametrize("policy", ["fail", "skip"])
def test_a_log_that_is_lost_fails_the_query(session, log, monkeypatch, policy):
    run(session, f"SET warre.bad.files={policy}")
    before_each_task(monkeypatch, lambda: log.write_text("400\n500\n"))
    with pytest.raises(StorageError, match=r"app\.log was changed"):
        run(session, "SELECT sum(n) FROM t")


def write_numbers(format, path, numbers):
    if format == "textfile":
        path.write_bytes(gzip.compress("".join(f"{n}\n" for n in numbers).encode()))
    elif format == "parquet":
        pyarrow.parquet.write_table(pa.table({"n": numbers}), path, row_group_size=1000)
    else:
        pyarrow.orc.write_table(pa.table({"n": numbers}), path, compression="zlib")


@pytest.mark.parametrize("format", ["textfile", "parquet", "orc"])
def test_a_file_that_fails_halfway_is_named_or_skipped_whole(
    session, tmp_path, warnings_given, format
):
    good, bad = tmp_path / "a.data", tmp_path / "b.data"
    write_numbers(format, good, [1, 2])
    write_numbers(format, bad, random.Random(1).choices(range(100), k=50_000))
    data = bad.read_bytes()
    third = len(data) // 3
    bad.write_bytes(data[:third] + b"\xff" * third + data[2 * third :])
    run(session, f"CREATE TABLE t (n BIGINT) STORED AS {format} LOCATION '{tmp_path}/*.data'")
    with pytest.raises(StorageError, match=r"b\.data"):
        run(session, "SELECT sum(n) FROM t")

    run(session, "SET warre.bad.files=skip")
    assert run(session, "SELECT sum(n) FROM t") == [(3,)]
    assert str(bad) in warnings_given[-1]
    assert [row[:3] for row in run(session, "SHOW REJECTS")] == [(str(bad), None, None)]


def test_rejects_have_their_line_numbers_across_splits(session, log):
    log.write_text("".join("bad\n" if n % 997 == 0 else f"{n}\n" for n in range(1, 60_000)))
    run(session, "SET warre.memory=1MB")
    lines = [line for _, line, _, _ in run(session, "SHOW REJECTS FROM t")]
    assert lines == list(range(997, 60_000, 997))


@pytest.mark.parametrize("codec", CODECS)
@pytest.mark.parametrize("left", [slice(-6), slice(1, None)], ids=["no end", "no start"])
def test_a_damaged_later_member_is_not_dropped(session, log, codec, left):
    log.write_bytes(CODECS[codec](b"1\n") + CODECS[codec](b"2\n")[left])
    with pytest.raises(StorageError, match=r"cannot read .*app\.log"):
        run(session, "SELECT sum(n) FROM t")
