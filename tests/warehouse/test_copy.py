"""What other programs find in the files of a COPY."""

import csv
import stat

import duckdb
import pytest

TEXTS = ["plain", "", " a ", 'say "x"', "a,b", "a;b", "two\nlines", "cr\r", "#1", "\\", "é"]


@pytest.mark.parametrize("name", ["a.parquet", "a.json", "a.csv", "a.tsv.gz"])
def test_rows_read_back_in_order(con, tmp_path, name):
    path = str(tmp_path / name)
    query = "SELECT pos AS n, val AS s FROM (SELECT posexplode(?)) t ORDER BY n DESC"
    assert con.sql(f"COPY ({query}) TO ?", [TEXTS, path]).rowcount == len(TEXTS)
    expected = list(enumerate(TEXTS))[::-1]
    assert con.sql("SELECT n, s FROM ? ORDER BY n DESC", [path]).fetchall() == expected
    with duckdb.connect() as duck:
        assert duck.sql(f"SELECT n, coalesce(s, '') FROM '{path}'").fetchall() == expected


def test_a_replaced_file_keeps_its_permissions(con, tmp_path):
    path = tmp_path / "private.csv"
    con.sql("COPY (SELECT 1 AS n) TO ?", [str(path)])
    path.chmod(0o600)
    con.sql("COPY (SELECT 2 AS n) TO ? (OVERWRITE)", [str(path)])
    assert list(csv.reader(path.read_text().splitlines())) == [["n"], ["2"]]
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
