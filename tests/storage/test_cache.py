import gzip
import json
import os
import random
import re
import shutil
import stat
import subprocess
import sys

import pytest

from warre.storage.cache import pieces, segments
from warre.storage.formats.text.block_parser import BlockParser

SMALL = 2048
COLUMNS = "(n INT, word STRING, size INT)"
REGEX = (
    f"{COLUMNS} ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.RegexSerDe'"
    " WITH SERDEPROPERTIES ('input.regex' = '([^ ]+) ([^ ]+) ([^ ]+)')"
)
KINDS = {
    "regex": (REGEX, "{} {} {}\n".format),
    "delimited": (
        f"{COLUMNS} ROW FORMAT DELIMITED FIELDS TERMINATED BY ','",
        "{},{},{}\r\n".format,
    ),
    "csv": (
        f"{COLUMNS} ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.OpenCSVSerde'",
        '{},"{}\n",{}\n'.format,
    ),
    "json": (
        f"{COLUMNS} ROW FORMAT SERDE 'org.apache.hive.hcatalog.data.JsonSerDe'",
        lambda n, word, size: json.dumps({"n": n, "word": word, "size": size}) + "\n",
    ),
}
TRACES = (
    "STORED AS LOG",
    "2024-01-31 10:00:00,123 ERROR [main] app.Db - {} {}\n\tat frame {}\n".format,
)


@pytest.fixture(autouse=True)
def small_segments(monkeypatch):
    monkeypatch.setattr(pieces, "_SEGMENT_SIZE", 4 * SMALL)
    monkeypatch.setattr(pieces, "_SMALLEST_WHOLE_FILE", 256)
    monkeypatch.setattr(segments, "SMALL_FILE_SIZE", SMALL)


class Logs:
    """A folder of logs as the table `t`. Every answer is checked against the uncached one."""

    def __init__(self, session, warnings, folder):
        self.session, self.warnings, self.folder = session, warnings, folder
        self.log = folder / "a.log"
        self.cache = session.store.cache_folder
        self.random = random.Random(1)
        self.parsed = []
        folder.mkdir()

    def create(self, definition=REGEX, record=KINDS["regex"][1], count=1500):
        self.record = record
        self.log.write_bytes(self.records(count))
        self.run(f"CREATE EXTERNAL TABLE t {definition} LOCATION '{self.folder}'")

    def records(self, count):
        def number():
            return "x" if self.random.random() < 0.01 else self.random.randrange(100, 1000)

        def record():
            is_broken = self.random.random() < 0.005
            return "broken\n" if is_broken else self.record(number(), f"w{number()}", number())

        return "".join(record() for _ in range(count)).encode()

    def append(self, data):
        with self.log.open("ab") as stream:
            stream.write(data)

    def run(self, statement):
        self.warnings.clear()
        rows = [row for frame in self.session.execute(statement).frames() for row in frame.rows()]
        return rows, list(self.warnings)

    def check(self, columns="*"):
        """Gives the bytes that were parsed with the cache on."""
        self.run("SET warre.cache=off")
        expected = self.run(f"SELECT {columns} FROM t")
        self.run("SET warre.cache=on")
        self.parsed.clear()
        assert self.run(f"SELECT {columns} FROM t") == expected
        return sum(size for size, _ in self.parsed)

    def files(self):
        return sorted(path for path in self.cache.rglob("*") if path.is_file())


@pytest.fixture
def logs(session, warnings_given, tmp_path, monkeypatch):
    logs = Logs(session, warnings_given, tmp_path / "logs")
    parse = BlockParser._parse

    def counted(parser, blocks):
        logs.parsed.append((sum(len(block.data) for block in blocks), parser._positions))
        return parse(parser, blocks)

    monkeypatch.setattr(BlockParser, "_parse", counted)
    return logs


@pytest.fixture(params=["fresh", "settled"])
def any_age(request, monkeypatch):
    """The times of a settled file are trusted, and a fresh one is hashed."""
    if request.param == "settled":
        monkeypatch.setattr(segments, "_COARSEST_CLOCK_NS", 0)


@pytest.mark.parametrize("kind", KINDS)
def test_text_is_parsed_once_and_its_rejects_are_still_reported(logs, kind, any_age):
    logs.create(*KINDS[kind])
    assert logs.check() > 0
    assert logs.check() == 0
    assert "could not be read" in logs.warnings[0]
    assert logs.check("input__file__name") == logs.check("word") == logs.check("size, n") == 0
    assert logs.run("SHOW REJECTS")[0]


def test_only_the_lacking_columns_are_parsed(logs):
    logs.create()
    logs.check("n")
    logs.check("n, size")
    assert {place for _, positions in logs.parsed for place in positions} == {2}


def test_compressed_and_renamed_files_hit(logs, any_age):
    logs.create()
    (logs.folder / "b.log.gz").write_bytes(gzip.compress(logs.records(1500)))
    logs.check()
    logs.log.rename(logs.folder / "c.log")
    assert logs.check() == 0


def test_nested_values_survive(logs):
    columns = "(m MAP<INT, STRING>, s STRUCT<a:DECIMAL(5,2), b:ARRAY<DATE>>, t TIMESTAMP)"
    record = "{}\3{}\1{}\0022024-01-31\0012024-01-31 10:00:00.5\n".format
    logs.create(f"{columns} STORED AS TEXTFILE", record)
    logs.check()
    assert logs.check() == 0


@pytest.mark.parametrize("kind", [KINDS["regex"], TRACES], ids=["lines", "traces"])
def test_only_the_tail_of_a_grown_log_is_parsed(logs, kind, any_age):
    logs.create(*kind)
    logs.append(logs.records(1)[:-3])
    logs.check()
    more = b"77\n\tand one more frame\n" + logs.records(400)
    logs.append(more)
    assert len(more) <= logs.check() < len(more) + 200
    assert logs.check() < 200


def test_a_rewrite_with_the_same_size_and_time_is_noticed(logs, any_age):
    logs.create()
    logs.check()
    before, data = logs.log.stat(), logs.log.read_bytes()
    logs.log.write_bytes(data[:9000] + data[9000:10_000].replace(b"1", b"2") + data[10_000:])
    os.utime(logs.log, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert logs.check() > 0


def test_a_new_definition_is_parsed_again(logs):
    logs.create()
    logs.check()
    logs.run("ALTER TABLE t SET SERDEPROPERTIES ('input.regex' = '(.)[^ ]* (.)[^ ]* (.).*')")
    assert logs.check() > 0


def read_by_every_query(logs):
    return [path for path in logs.files() if path.suffix != ".summary"]


@pytest.mark.parametrize("damage", ["remove", "empty", "cut", "flip"])
def test_a_damaged_entry_is_a_miss(logs, damage):
    logs.create(count=0)
    logs.log.write_bytes(gzip.compress(logs.records(9000)))
    logs.run("SET warre.memory=1MB")  # for several batches
    logs.run("SET warre.split.size=1MB")
    logs.check()
    for place in range(len(read_by_every_query(logs))):
        path = read_by_every_query(logs)[place]
        data = bytearray(path.read_bytes())
        data[-20] ^= 1
        if damage == "remove":
            path.unlink()
        else:
            path.write_bytes({"empty": b"", "cut": data[: len(data) // 2], "flip": data}[damage])
        logs.check()
    assert logs.check() == 0


def test_a_cache_that_cannot_be_written_only_means_no_caching(logs):
    logs.create()
    logs.cache.write_text("in the way")
    assert logs.check() == logs.check() > 0


def test_a_full_disk_is_left_alone(logs, monkeypatch):
    logs.create()
    full = shutil.disk_usage(logs.folder)._replace(free=0)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: full)
    logs.check()
    assert not logs.files()


def test_off_neither_reads_nor_fills(logs):
    logs.create()
    logs.run("SET warre.cache=off")
    logs.run("SELECT * FROM t")
    assert not logs.cache.exists()
    logs.check()
    logs.parsed.clear()
    logs.run("SET warre.cache=off")
    logs.run("SELECT * FROM t")
    assert sum(size for size, _ in logs.parsed) == logs.log.stat().st_size


def test_the_least_recently_used_goes_first(logs):
    logs.create(count=500)
    logs.run("SET warre.cache.size=20KB")  # an index, a digest, two columns and a summary
    for column in ["n", "word", "n", "size"]:
        logs.check(column)
    assert len(logs.files()) == 5
    assert logs.check("n") == logs.check("size") == 0
    assert logs.check("word") > 0


def test_it_is_private_and_goes_with_its_table(logs):
    logs.create()
    logs.check()
    assert logs.files()
    assert not any(stat.S_IMODE(path.stat().st_mode) & 0o77 for path in logs.cache.rglob("*"))
    logs.run("DROP TABLE t")
    assert not list(logs.cache.iterdir())


def test_processes_share_it(logs):
    logs.create(count=25_000)
    logs.run("SET warre.cache=off")
    [(expected,)], _ = logs.run("SELECT sum(n) FROM t")
    main = "from warre.cli import main; main()"
    program = [sys.executable, "-c", main, "--warehouse", str(logs.session.store.root), "-e"]
    running = [
        subprocess.Popen([*program, "SELECT sum(n) FROM t;" * 2], stdout=subprocess.PIPE, text=True)
        for _ in range(2)
    ]
    for process in running:
        assert re.findall(r"\d+", process.communicate(timeout=60)[0]) == [str(expected)] * 2


@pytest.mark.parametrize("kind", [*KINDS.values(), TRACES], ids=[*KINDS, "traces"])
def test_no_history_of_changes_alters_an_answer(logs, kind, any_age):
    logs.create(*kind, count=600)
    chance = logs.random
    names = [row[0].strip() for row in logs.run("DESCRIBE t")[0]]

    def append():
        data = logs.records(chance.choice([1, 30, 300]))
        logs.append(data[: chance.choice([None, -1, -3])])

    def overwrite():
        before, data = logs.log.stat(), logs.log.read_bytes()
        at = chance.randrange(len(data))
        logs.log.write_bytes(data[:at] + data[at:].replace(b"1", b"2", 1))
        os.utime(logs.log, ns=(before.st_atime_ns, before.st_mtime_ns))

    def regrow():
        data = logs.log.read_bytes()
        logs.log.write_bytes(data[: data.rfind(b"\n", 0, chance.randrange(len(data))) + 1])
        logs.append(logs.records(700))

    def rotate():
        chance.choice([shutil.copy, os.replace])(logs.log, logs.folder / "a.log.1")
        logs.log.write_bytes(logs.records(400))

    for _ in range(12):
        chance.choice([append, append, append, overwrite, regrow, rotate])()
        logs.check(", ".join(f"`{name}`" for name in chance.sample(names, chance.randint(1, 3))))
