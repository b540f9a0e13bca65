"""Values that a text file could take for something else."""

import pytest

import warre

MISLEADING = ["\ufeffa", "\ufeff", "BZh91AY&SY", "P*M\x18", "PAR1\0", "SEQ\x06\0"]


@pytest.mark.parametrize("encoding", ["UTF-8", "UTF-16", "UTF-16LE"])
def test_a_first_value_that_looks_like_a_mark_reads_back(con, encoding):
    con.execute(
        "CREATE TABLE t (s STRING) STORED AS TEXTFILE "
        f"TBLPROPERTIES ('serialization.encoding' = '{encoding}')"
    )
    for value in MISLEADING:
        con.execute("INSERT INTO t VALUES (?)", [value])
    assert sorted(s for (s,) in con.execute("SELECT s FROM t")) == sorted(MISLEADING)


def test_it_is_refused_in_an_encoding_that_has_no_byte_order_mark(con):
    latin = "STORED AS TEXTFILE TBLPROPERTIES ('serialization.encoding' = 'ISO-8859-1')"
    with pytest.raises(warre.DataError, match="would not read back as text"):
        con.execute(f"CREATE TABLE t {latin} AS SELECT 'ÿþa' s")


@pytest.mark.parametrize("value", [r"'\\N'", r"array('\\N')", r"map('k', '\\N')"])
def test_the_text_of_null_is_escaped_or_refused(con, value):
    with pytest.raises(warre.DataError, match=r"or is the text \\N"):
        con.execute(f"CREATE TABLE t STORED AS TEXTFILE AS SELECT {value} v")
    for name, escape in {"a": r"\\", "b": "^"}.items():
        escaped = f"ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' ESCAPED BY '{escape}'"
        con.execute(f"CREATE TABLE {name} {escaped} AS SELECT {value} v")
        stored = con.execute(f"SELECT v FROM {name}").fetchall()
        assert stored == con.execute(f"SELECT {value}").fetchall()


@pytest.mark.parametrize("format", ["CSV", "JSON"])
def test_csv_and_json_keep_them_all(con, format):
    con.execute(f"CREATE TABLE t (s STRING) STORED AS {format}")
    for value in (values := [*MISLEADING, "\\N"]):
        con.execute("INSERT INTO t VALUES (?)", [value])
    assert sorted(s for (s,) in con.execute("SELECT s FROM t")) == sorted(values)
