import gzip
import os

import pytest

import warre

PARSERS = """
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TextIO

@dataclass
class Pair:
    Key: str
    n: int

def pair(line: str) -> Pair:
    key, n = line.split("=")
    return Pair(key, int(n))

def loose(line: str):
    return {"KEY": line, "other": 1} if line else None

def broken(line: str) -> Pair:
    return undefined

def misfit(line: str) -> Pair:
    return Pair(line, line)

def unannotated(line):
    return line

class Lines:
    def parse(self, line: str) -> Pair:
        return pair(line)

    def format(self, row: Pair) -> str:
        return f"{row.Key}={row.n}"

class Words:
    def parse(self, file: TextIO) -> Iterator[Pair | None]:
        for word in file.read().split():
            yield pair(word) if "=" in word else None

    def write(self, rows, file):
        file.write(" ".join(f"{row.Key}={row.n}" for row in rows))
"""


@pytest.fixture
def data(tmp_path, monkeypatch):
    (tmp_path / "parsers.py").write_text(PARSERS)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data").mkdir()
    return tmp_path / "data"


def create(con, target, columns="", table="t"):
    serde = f"ROW FORMAT SERDE 'python:{target}'"
    con.sql(f"CREATE EXTERNAL TABLE {table} {columns} {serde} LOCATION 'data'")


def rows(con, query="SELECT * FROM t"):
    return con.sql(query).fetchall()


def test_annotations_give_the_columns_and_a_refused_line_is_a_reject(con, data):
    (data / "a.gz").write_bytes(gzip.compress(b"a=1\r\nnonsense\r\nb=2"))
    create(con, "parsers.pair")
    with pytest.warns(warre.Warning, match="line 2: parsers.pair refused the line"):
        assert rows(con, "SELECT key, n + 1 FROM t") == [("a", 2), (None, None), ("b", 3)]
    assert [row[1:3] for row in rows(con, "SHOW REJECTS")] == [(2, "nonsense")]
    con.sql("ALTER TABLE t SET SERDE 'python:parsers.loose'")
    assert rows(con) == [("a=1", None), ("nonsense", None), ("b=2", None)]


def test_a_whole_file_is_read_and_its_refusals_listed(con, data):
    (data / "a.gz").write_bytes(gzip.compress(b"a=1 ? b=2\n\nc=3"))
    create(con, "parsers.Words")
    with pytest.warns(warre.Warning, match="line 2: parsers.Words refused the record"):
        assert rows(con) == [("a", 1), (None, None), ("b", 2), ("c", 3)]
    assert [row[1] for row in rows(con, "SHOW REJECTS")] == [2]
    (data / "b").write_text("a=x")
    with pytest.raises(warre.Error, match=r"(?s)data/b: parsers.Words failed.*ValueError"):
        rows(con)


@pytest.mark.parametrize(("target", "text"), [("Lines", "a=1\nb=2\n"), ("Words", "a=1 b=2")])
def test_a_writer_makes_the_table_writable(con, data, target, text):
    create(con, f"parsers.{target}")
    con.sql("INSERT INTO t VALUES ('a', 1), ('b', 2)")
    assert [path.read_text() for path in data.iterdir()] == [text]
    assert rows(con) == [("a", 1), ("b", 2)]


def test_faults_of_the_code_are_named(con, data):
    (data / "a").write_text("a=1\n")
    create(con, "parsers.broken")
    with pytest.raises(warre.Error, match=r"(?s)on the line 'a=1'.*NameError"):
        rows(con)
    with pytest.raises(warre.ProgrammingError, match="can only read"):
        con.sql("INSERT INTO t VALUES ('a', 1)")
    create(con, "parsers.misfit", table="u")
    with pytest.raises(warre.Error, match="'a=1', which is of type str, for the bigint column n"):
        rows(con, "SELECT * FROM u")
    for target, message in [
        ("parsers.loose", "list the columns"),
        ("parsers.unannotated", "must say what it takes"),
        ("parsers.pairs", "pair"),
        ("absent.pair", "no Python module"),
    ]:
        with pytest.raises(warre.ProgrammingError, match=message):
            create(con, target, table="v")


def test_the_table_outlives_its_session_and_its_added_file(tmp_path, data, monkeypatch):
    (data / "a").write_text("a=1\n")
    (tmp_path / "code").mkdir()
    (tmp_path / "parsers.py").rename(tmp_path / "code" / "parsers.py")
    with warre.connect(tmp_path / "warehouse") as con:
        con.sql("ADD FILE code/parsers.py")
        create(con, "parsers.pair")
    monkeypatch.chdir("/")
    with warre.connect(tmp_path / "warehouse") as con:
        assert rows(con) == [("a", 1)]


def test_an_import_brings_no_code_to_run(con, data, tmp_path):
    create(con, "parsers.pair")
    con.sql(f"EXPORT TABLE t TO '{tmp_path}/export'")
    with pytest.raises(warre.ProgrammingError, match="if you trust that code"):
        con.sql(f"IMPORT TABLE u FROM '{tmp_path}/export'")


@pytest.mark.parametrize(
    ("program", "is_cached"),
    [
        ("import factor\ndef parse(line: str): return (int(line) * factor.BY,)", True),
        ("def parse(line: str):\n import factor\n return (int(line) * factor.BY,)", False),
        (
            "import factor, typing\n"
            "def parse(file: typing.BinaryIO): return [(int(n) * factor.BY,) for n in file]",
            True,
        ),
    ],
)
def test_an_edit_is_never_answered_from_the_cache(con, data, tmp_path, program, is_cached):
    (data / "a").write_text(f"{1:0300}\n" * 1000)
    (tmp_path / "scaled.py").write_text(program)
    (tmp_path / "factor.py").write_text("BY = 2")
    create(con, "scaled.parse", "(n INT)")
    query = "SELECT sum(n) FROM t"
    assert rows(con, query) == rows(con, query) == [(2000,)]
    assert ("from the cache" in str(rows(con, f"EXPLAIN ANALYZE {query}"))) == is_cached
    before = os.stat("factor.py")
    (tmp_path / "factor.py").write_text("BY = 3")
    os.utime("factor.py", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert rows(con, query) == [(3000,)]
