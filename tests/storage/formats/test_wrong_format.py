"""Files of another format are refused, and odd files of the right one are not."""

import gzip
import random

import pytest

import warre

NOISE = random.Random(1).randbytes(5000)
LINES = b"".join(b"%d\n" % n for n in range(50_000))


def count(con, folder, declaration, data, name="f", properties=""):
    (folder / "t").mkdir()
    (folder / "t" / name).write_bytes(data)
    con.sql(f"CREATE EXTERNAL TABLE t {declaration} LOCATION '{folder}/t' {properties}")
    return con.sql("SELECT count(n) FROM t").fetchall()[0][0]


@pytest.mark.parametrize(
    "data",
    [
        gzip.compress(LINES) + bytes(100_000),
        gzip.compress(LINES[:1000]) + bytes(7) + gzip.compress(LINES[1000:]),
        LINES,
    ],
    ids=["padded", "padded between members", "unpacked"],
)
def test_files_named_gz(con, tmp_path, data):
    assert count(con, tmp_path, "(n INT)", data, "f.gz") == 50_000


@pytest.mark.parametrize(
    ("declaration", "name", "data", "message"),
    [
        ("(n INT)", "f.gz", gzip.compress(LINES) + b"rubbish", "damaged"),
        ("(n INT)", "f.gz", b"\x1f", "cut short"),
        ("(n INT)", "f", NOISE, "f is not text but binary data"),
        ("STORED AS CSV", "f", NOISE, "f is not text but binary data"),
        ("(n INT) STORED AS JSON", "f", b"n,m\n1,2\n", "f is not JSON"),
        ("(n INT) STORED AS JSON", "f", b"[2024-01-31 10:00] up\n", "f is not JSON"),
        ("(n INT, m INT) STORED AS CSV", "f", b'{"n":1,"m":2}\n', "f is not CSV but JSON"),
        ("STORED AS CSV", "f", b'{"n":1,"m":2}\n', "f is not CSV but JSON"),
    ],
    ids=range(8),
)
def test_a_wrong_file_is_named(con, tmp_path, declaration, name, data, message):
    with pytest.raises(warre.OperationalError, match=message):
        count(con, tmp_path, declaration, data, name)


@pytest.mark.parametrize(
    ("declaration", "data", "properties", "expected"),
    [
        ("(n INT)", b"\xff" + NOISE + b"\xff\n" + LINES, "", 50_000),
        ("(n INT) STORED AS JSON", b"starting up\n" * 1000 + b'{"n":1}\n', "", 1),
        ("(n INT) STORED AS JSON", b"oops\n", "TBLPROPERTIES ('ignore.malformed.json'='true')", 0),
    ],
    ids=["damaged start", "banner", "ignored"],
)
def test_a_bad_start_is_only_rejected(con, tmp_path, declaration, data, properties, expected):
    with pytest.warns(Warning, match="could not be read"):
        assert count(con, tmp_path, declaration, data, properties=properties) == expected
