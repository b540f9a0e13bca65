"""Workers use the cache of parsed text, which changes no answer and no reject."""

import os
from pathlib import Path

import pytest

from warre.storage.cache import segments

QUERY = "SELECT count(*), sum(n), max(word) FROM t"


def lines(numbers):
    return "".join(f"{'bad' if n % 9000 == 7 else n},word {n:030}\n" for n in numbers)


@pytest.fixture
def log(session, cluster, tmp_path, monkeypatch):
    monkeypatch.setattr(segments, "_COARSEST_CLOCK_NS", 0)
    (folder := tmp_path / "logs").mkdir()
    (folder / "a.log").write_text(lines(range(24_000)))
    session.execute(
        "CREATE EXTERNAL TABLE t (n INT, word STRING) "
        f"ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' LOCATION '{folder}'"
    )
    session.execute("SET warre.split.size=512KB")
    session.execute("SET warre.cluster.speculation=off")
    return folder / "a.log"


@pytest.fixture
def counted(session, cluster, warnings_given):
    """Runs a query on the cluster, checks it against an uncached one, and gives its counters."""

    def outcome(query, address, cache):
        session.settings.set("warre.cluster", address)
        session.settings.set("warre.cache", cache)
        warnings_given.clear()
        return [frame.rows() for frame in session.execute(query).frames()], [*warnings_given]

    def run(query=QUERY):
        expected = outcome(query, "none", "off")
        assert expected[1]
        assert outcome(query, cluster.address, "on") == expected
        return session.progress()[0].counters

    return run


def test_a_cache_that_workers_can_see(session, log, counted):
    size = log.stat().st_size
    assert "bytes from the cache" not in counted()
    assert counted()["bytes from the cache"] == size
    assert counted(f"{QUERY} WHERE n > 23990")["bytes skipped"] > size / 2
    with log.open("a") as file:
        file.write(lines(range(9000, 9010)))
    assert counted()["bytes from the cache"] == size


def test_it_ends_within_its_size(session, log, counted):
    session.execute("SET warre.cache.size=64KB")
    counted()
    files = [path for path in session.store.cache_folder.rglob("*") if path.is_file()]
    assert 0 < sum(path.stat().st_size for path in files) <= 64 << 10


def test_workers_that_cannot_see_it_keep_their_own(session, log, counted, tmp_path, monkeypatch):
    if not os.path.exists("/proc/self/cwd"):
        pytest.skip("needs /proc")
    monkeypatch.chdir(tmp_path)
    session.store.cache_folder = Path("/proc/self/cwd/only-ours")
    assert "bytes from the cache" not in counted()
    assert counted()["bytes from the cache"] > 0
    assert {path.name for path in (tmp_path / "only-ours").glob("*/*/*")} == {"index"}

    status = log.stat()
    log.write_text(log.read_text().replace("word", "text"))
    os.utime(log, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert "bytes from the cache" not in counted()
